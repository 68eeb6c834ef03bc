package dev.wireup.cluster.bootstrap;

import dev.wireup.cluster.orders.Order;
import dev.wireup.cluster.start.DaemonCommands;
import dev.wireup.cluster.start.DaemonJoinInfo;
import dev.wireup.cluster.start.DaemonProcesses;
import dev.wireup.tree.Shape;
import java.util.BitSet;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Where a job's daemons come from. A source needs only {@link #start}; the defaults ask for every daemon at once.
 * Daemons go by their numbers as members of the tree, which count from 1. Main thread only.
 */
public interface DaemonSource {
    /** Asks for one daemon. {@code onEnded} is told why none will join, or why what started it has ended. */
    void start(DaemonBootstrap job, int member, Consumer<String> onEnded);

    /** Asks for the daemons that the job starts with, now or as others join, and has the job expect each. */
    default void startAll(DaemonBootstrap job) {
        for (int member = 1; member <= job.spec().nodes().size(); member++) {
            job.start(member);
        }
    }

    /** Returns when those have joined, or the job has a cause to end. */
    default void awaitAll(DaemonBootstrap job) throws InterruptedException {
        job.awaitJoins();
    }

    default void onJoined(DaemonBootstrap job, int member) {}

    /** Called often while daemons are awaited, for a source that learns of failures only by looking. */
    default void poll(DaemonBootstrap job) {}

    /** The member that starts this one's daemon. */
    default int starterOf(int member) {
        return Shape.ROOT;
    }

    /** What the member's start has printed last on this machine, or empty. */
    default String lastWordsOf(int member) {
        return "";
    }

    /** Ends the source's processes. Those that started the members that have {@code quit} should end by themselves. */
    default void stop(DaemonBootstrap job, BitSet quit) throws InterruptedException {}

    /** The launcher's own processes, as the cluster's options say. {@code send} takes an order to a member. */
    static DaemonSource launched(
            DaemonCommands commands,
            DaemonJoinInfo joinInfo,
            DaemonProcesses processes,
            String scratchFolder,
            BiConsumer<Integer, Order> send) {
        return commands.cluster().batch().startsAllAtOnce()
                ? new BatchDaemonSource(commands, joinInfo, processes)
                : new SshOrForkDaemonSource(commands, joinInfo, processes, scratchFolder, send);
    }
}
