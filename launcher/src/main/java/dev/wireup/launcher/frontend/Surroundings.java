package dev.wireup.launcher.frontend;

import dev.wireup.launcher.process.Allowance;

/**
 * What of the caller's shell its ranks may get on other nodes too, variables aside.
 *
 * @param directory the working directory's path, or empty if it has none
 */
public record Surroundings(String directory, int umask, Allowance allowance) {
    public static final String DELETED = "the working directory has been deleted";
}
