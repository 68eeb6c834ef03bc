package dev.wireup.cluster.orders;

import dev.wireup.node.output.OutputBatch;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.tree.Lane;

/** From a daemon to the launcher. */
public sealed interface DaemonEvent {
    /** The process that was to start this member's daemon has ended. */
    record HelperEnded(int member, String why) implements DaemonEvent {}

    /** That process is taking long, and has printed this. */
    record HelperSaid(int member, String words) implements DaemonEvent {}

    /** A cause for the job to end. */
    record Failed(Cause cause) implements DaemonEvent {
        public Failed(int status, String message) {
            this(Cause.of("error", status, message));
        }
    }

    /** The process of a rank of step 0 has ended. How, the step's root has heard already. */
    record Exited(int rank) implements DaemonEvent {}

    /** This node cannot start its share of a spawned step, or obey an {@link Order.Lend}. */
    record Refused(int step, String why) implements DaemonEvent {}

    /** Nothing of a spawned step is left on this node. */
    record Cleared(int step) implements DaemonEvent {}

    /** Sent against credit. */
    record Written(OutputBatch batch) implements DaemonEvent {}

    /** The reports that need no words. */
    enum Simple implements DaemonEvent {
        /** The node has joined the step, and starts its ranks. */
        JOINED,
        FLUSHED,
        /** There is room for one more {@link Order.Input}. */
        WANT_INPUT,
        ALIVE,
        /** Every process of the job has gone from this node, and its output has been written. */
        DONE
    }

    default Lane lane() {
        return this instanceof Written || this == Simple.FLUSHED ? Lane.BULK : Lane.CONTROL;
    }
}
