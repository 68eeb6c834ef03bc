package dev.wireup.node.ranks;

import dev.wireup.supervisor.ending.Signal;
import dev.wireup.tree.RangeSet;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** A job's ranks, on this machine or behind daemons. Nodes count from 0. Main thread only. */
public interface Ranks {
    /** How the message starts when a host cannot be had at all. */
    String NO_DAEMON = "cannot start the daemon on ";

    /** Starts step 0, and returns when every process has gone. The job lasts at least while it {@code isSpawning}. */
    void run(BooleanSupplier isSpawning) throws InterruptedException;

    default int daemonsUp() {
        return 1;
    }

    /** Those of step 0. */
    RangeSet running();

    /** Starts a node's share of a spawned step, or has {@code onRefused} told why not. */
    void spawn(int node, NodeShare nodeShare, Consumer<String> onRefused);

    /** Every node has started its share. Until then exits are held back, since the spawn may yet be refused. */
    void confirm(int node, int step);

    /** Kills what a spawned step still has on a node, forgets it, and then runs {@code done}. */
    void clear(int node, int step, Runnable done);

    /** Sends a signal that should end them. */
    void askToEnd(Signal signal);

    /** Passes on any other signal. TSTP and CONT stop and continue every process. */
    void signal(Signal signal);

    /** Runs the action once the ranks' stderr so far has reached this machine, with any words on a lost node's end. */
    default void afterLastWords(Consumer<String> action) {
        action.accept("");
    }
}
