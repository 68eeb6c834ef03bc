package dev.wireup.launcher.output;

import java.time.Duration;

/**
 * How one stream of one rank is read. The launcher decides this, and the rank's node follows it.
 *
 * @param stream 1 or 2; a rank with only a tap of 1 has both of its streams on that
 * @param pump which of the two pumps serves it
 * @param patience how long an unfinished line, which may be a prompt, waits for its end
 * @param terminal the size of the terminal that it goes to, or {@link Terminals#NONE}
 */
public record Tap(int rank, int stream, int pump, boolean labelled, Duration patience, long terminal) {
    /** Tells a job's taps apart. */
    int key() {
        return 2 * rank + stream;
    }
}
