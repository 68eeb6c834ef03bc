package dev.wireup.node.output;

import dev.wireup.node.posix.Terminals;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import java.time.Duration;

/**
 * How one stream of one rank is read. The launcher decides this, and the rank's node follows it.
 *
 * @param stream 1, 2 or {@link #BOTH}
 * @param sink the launcher's number for where it goes, or {@link #BY_NAME}
 * @param pump which of the two pumps serves it
 * @param patience how long an unfinished line, which may be a prompt, waits for its end
 * @param terminal the size of the terminal that it goes to, or {@link Terminals#NONE}
 */
public record StreamRoute(
        int step,
        int rank,
        int node,
        int stream,
        int sink,
        int pump,
        boolean labelled,
        Duration patience,
        long terminal) {
    static final int BOTH = 3;

    /** The sink of a file that is opened for each write. */
    static final int BY_NAME = -1;

    /** Tells a job's streams apart. */
    long key() {
        return ((long) step << Integer.SIZE) + 4L * rank + stream;
    }

    String streamName() {
        return stream == 2 ? "stderr" : "stdout";
    }

    String label() {
        return "[" + (step == 0 ? "" : step + ".") + rank + "] ";
    }

    public PayloadWriter writeTo(PayloadWriter out) {
        out.number(step).number(rank).number(node).number(stream).number(sink).number(pump);
        return out.flag(labelled).duration(patience).wide(terminal);
    }

    public static StreamRoute read(PayloadReader in) {
        return new StreamRoute(
                in.number(),
                in.number(),
                in.number(),
                in.number(),
                in.number(),
                in.number(),
                in.flag(),
                in.duration(),
                in.wide());
    }
}
