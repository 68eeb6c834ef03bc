package dev.wireup.cluster.orders;

import dev.wireup.node.output.OutputBatch;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.tree.Lane;

/** From a daemon to the launcher. */
public sealed interface DaemonEvent {
    /** The process that was to start this member's daemon has ended. */
    record LaunchProcessEnded(int member, String why) implements DaemonEvent {}

    /** That process is taking long, and has printed this. */
    record LaunchProcessPrinted(int member, String words) implements DaemonEvent {}

    /** A cause for the job to end. */
    record Failed(Cause cause) implements DaemonEvent {
        public Failed(int status, String message) {
            this(Cause.of("error", status, message));
        }
    }

    /** For the user to read. The job goes on. */
    record Warned(String text) implements DaemonEvent {}

    /** Sent against credit. */
    record Written(OutputBatch batch) implements DaemonEvent {}

    /** The reports that need no words. */
    enum Simple implements DaemonEvent {

        /** There is room for one more {@link Order.Input}. */
        WANT_INPUT,
        /** The ranks that read stdin have closed it or ended. It may come twice. */
        INPUT_CLOSED,
        /** Every process of the job has gone from this node, and its output has been written. */
        DONE,
        /** A host whose daemon this one starts has got more of its copy of Wireup. */
        COPYING
    }

    default Lane lane() {
        return this instanceof Written ? Lane.BULK : Lane.CONTROL;
    }
}
