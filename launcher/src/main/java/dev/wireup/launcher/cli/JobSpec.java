package dev.wireup.launcher.cli;

import java.time.Duration;
import java.util.Optional;

/**
 * A job, as the user described it.
 *
 * @param timeout zero for none, as is {@code fenceTimeout}
 */
public record JobSpec(
        Work work, Streams streams, ClusterSpec cluster, boolean directModex, Duration timeout, Duration fenceTimeout)
        implements Command {
    public static final int MAX_RANKS = 1 << 20;
    public static final int MAX_RANKS_PER_HOST = 16_384;
    public static final int MAX_NODES = 16_384;

    /** Where output goes. With no pattern, to our own stream. */
    public record Streams(boolean labelled, Optional<FilePattern> stdoutFiles, Optional<FilePattern> stderrFiles) {}
}
