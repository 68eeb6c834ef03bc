package dev.wireup.node.context;

import dev.wireup.node.process.ResourceLimits;

/**
 * What of the caller's shell its ranks may get on other nodes too, variables aside.
 *
 * @param directory the working directory's path, or empty if it has none
 */
public record ShellState(String directory, int umask, ResourceLimits resources) {}
