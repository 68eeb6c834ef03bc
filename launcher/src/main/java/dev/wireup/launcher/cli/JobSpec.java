package dev.wireup.launcher.cli;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A job, as the user described it.
 *
 * @param stdinRank the rank that reads our standard input, or -1
 * @param timeout zero for none
 */
public record JobSpec(
        List<Program> programs,
        Streams streams,
        int stdinRank,
        boolean bindToCore,
        boolean pmiPort,
        Duration timeout,
        Duration grace)
        implements Command {

    /** The most ranks that one launch starts. */
    public static final int MAX_RANKS = 16_384;

    /**
     * One of the job's programs.
     *
     * @param directory empty for the caller's
     * @param inherited the caller's variables that it gets
     * @param assigned the variables that options set
     */
    public record Program(
            int ranks,
            List<String> arguments,
            String directory,
            Map<String, String> inherited,
            Map<String, String> assigned) {}

    /** Where output goes. With no pattern, to our own stream. */
    public record Streams(boolean labelled, Optional<FilePattern> stdoutFiles, Optional<FilePattern> stderrFiles) {}

    /** The index of each rank's program. */
    public List<Integer> appnums() {
        var appnums = new ArrayList<Integer>();
        for (int index = 0; index < programs.size(); index++) {
            appnums.addAll(Collections.nCopies(programs.get(index).ranks(), index));
        }
        return appnums;
    }
}
