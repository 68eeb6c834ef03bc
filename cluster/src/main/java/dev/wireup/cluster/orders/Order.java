package dev.wireup.cluster.orders;

import dev.wireup.node.context.ShellState;
import dev.wireup.node.ranks.NodeShare;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.spec.LaunchSpec;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** From the launcher to a daemon. */
public sealed interface Order {
    /** Start another node's daemon. */
    record StartDaemon(int member, String host, List<String> command, Map<String, String> environment)
            implements Order {}

    /**
     * To a pool's daemon: join a job's own tree, whose root listens beside this one's.
     *
     * @param id for a {@link DaemonEvent.Refused}
     * @param nonce the job's secret is this tree's and then this
     * @param besideCaller whether the daemon of a cold job would be the caller's descendant
     */
    record Lend(int id, int port, String nonce, Duration patience, boolean besideCaller) implements Order {}

    /**
     * To all: the job.
     *
     * @param window the credit of each of a daemon's pumps
     */
    record Plan(LaunchSpec launch, ShellState shell, int window) implements Order {}

    /** After the plan: start these ranks. The ticket lacks the secret, which a member of the tree does not need. */
    record Start(NodeShare share) implements Order {}

    /** A spawned step has started on every node. */
    record Confirm(int step) implements Order {}

    /** Kill what is left of a spawned step, and answer {@link DaemonEvent.Cleared}. */
    record Clear(int step) implements Order {}

    /** Pass a signal on. One that ends jobs ends this one. */
    record Deliver(Signal signal) implements Order {}

    /** Send what this pump's ranks have written so far, and then {@link DaemonEvent.Simple#FLUSHED}. */
    record Flush(int pump) implements Order {}

    /** So much of a pump's output has been written. */
    record Credit(int pump, int weight) implements Order {}

    /** For the rank that reads stdin. No bytes are its end. */
    record Input(byte[] bytes) implements Order {}

    /** The orders that need no words. */
    enum Simple implements Order {
        /** No rank runs on any node. */
        FINISH,
        /** Kill everything, and drop what has not been sent. */
        HURRY,
        /** Answer {@link DaemonEvent.Simple#ALIVE}. */
        PROBE,
        QUIT
    }
}
