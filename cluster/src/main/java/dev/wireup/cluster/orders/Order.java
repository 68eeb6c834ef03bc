package dev.wireup.cluster.orders;

import dev.wireup.node.context.ShellState;
import dev.wireup.node.ranks.NodeShare;
import dev.wireup.supervisor.binding.Scope;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.spec.LaunchSpec;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** From the launcher to a daemon. Those that are {@linkplain DaemonChannel#ask asked} say what their answer means. */
public sealed interface Order {
    /** Start another node's daemon. */
    record StartDaemon(int member, String host, List<String> command, Map<String, String> environment)
            implements Order {}

    /**
     * Asked of a pool's daemon: join a job's own tree, whose root listens beside this one's. The answer comes when the
     * daemon has left that tree or cannot join it, and says why.
     *
     * @param nonce the job's secret is this tree's and then this
     * @param besideCaller whether the daemon of a cold job would be the caller's descendant
     */
    record JoinJob(int port, String nonce, Duration patience, boolean besideCaller) implements Order {}

    /**
     * Asked before the plan: count the parts that the job may use here. The answer is for {@code PartCounts.parse}.
     *
     * @param directory the caller's, where a relative path starts
     * @param cpus the caller's, for a daemon that stands in for its descendant
     */
    record Describe(String directory, List<Integer> cpus, Scope scope) implements Order {}

    /**
     * To all: the job.
     *
     * @param window the credit of each of a daemon's pumps
     */
    record Plan(LaunchSpec launch, ShellState shell, int window) implements Order {}

    /** Asked after the plan: start these ranks. The answer is empty, or says why they are refused. */
    record Start(NodeShare share) implements Order {}

    /** A spawned step has started on every node. */
    record Confirm(int step) implements Order {}

    /** Asked: kill what is left of a spawned step, and answer when it has gone. */
    record Clear(int step) implements Order {}

    /** Pass a signal on. One that ends jobs ends this one. */
    record Deliver(Signal signal) implements Order {}

    /** Asked: send what this pump's ranks have written so far. The answer comes after that. */
    record Flush(int pump) implements Order {}

    /** So much of a pump's output has been written. */
    record Credit(int pump, int weight) implements Order {}

    /** For the ranks that read stdin. No bytes are its end. */
    record Input(byte[] bytes) implements Order {}

    /**
     * Asked before the plan: keep these next bytes of a preloaded file. The answer is empty, or says why not.
     *
     * @param sessionRoot as in {@code Staging}, but absolute
     */
    record FilePiece(String sessionRoot, int number, int mode, byte[] bytes) implements Order {}

    /** The orders that need no words. */
    enum Simple implements Order {
        /** No rank runs on any node. */
        FINISH,
        /** Kill everything, and drop what has not been sent. */
        HURRY,
        /** Asked: any answer shows that the daemon lives. */
        PROBE,
        /** Asked: end every process of the job, which is to start again. The answer comes when all have gone. */
        END_ATTEMPT,
        QUIT
    }
}
