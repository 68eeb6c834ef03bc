package dev.wireup.launcher.frontend;

import java.util.Map;

/**
 * What of the caller's shell its ranks get on other hosts too, variables aside.
 *
 * @param directory the working directory's path, or empty if it has none
 * @param softLimits by {@code RLIMIT_} number: those on the stack and on core files
 */
public record Surroundings(String directory, int umask, Map<Integer, Long> softLimits) {}
