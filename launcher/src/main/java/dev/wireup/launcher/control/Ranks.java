package dev.wireup.launcher.control;

import dev.wireup.stepd.process.Signal;
import dev.wireup.tree.RangeSet;
import java.util.function.Consumer;

/** A job's ranks, on this machine or behind daemons. Main thread only. */
public interface Ranks {
    /** Starts them, and returns when every process of theirs has gone. */
    void run() throws InterruptedException;

    RangeSet running();

    /** Sends a signal that should end them. */
    void askToEnd(Signal signal);

    /** Passes on any other signal. TSTP and CONT stop and continue every process. */
    void signal(Signal signal);

    /** Runs the action once the ranks' stderr so far has reached this machine, with any words on a lost node's end. */
    default void afterLastWords(Consumer<String> action) {
        action.accept("");
    }
}
