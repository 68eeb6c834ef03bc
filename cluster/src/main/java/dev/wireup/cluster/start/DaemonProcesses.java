package dev.wireup.cluster.start;

import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntPredicate;

/** The processes that start daemons: ssh, a batch system's program, or a daemon itself. Main thread only. */
public interface DaemonProcesses {
    /** The process gets {@code joinInfo} on its stdin. {@code onEnded} is told why, also if it cannot be started. */
    void start(
            int id,
            List<String> command,
            Map<String, String> environment,
            DaemonJoinInfo joinInfo,
            Consumer<String> onEnded);

    /**
     * The same for a command that logs in to another host, which is sent Wireup if it lacks it. {@code onProgress} runs
     * whenever that has come further.
     */
    default void startRemotely(
            int id,
            List<String> command,
            Map<String, String> environment,
            DaemonJoinInfo joinInfo,
            Runnable onProgress,
            Consumer<String> onEnded) {
        start(id, command, environment, joinInfo, onEnded);
    }

    boolean isAnyRunning(IntPredicate ids);

    /** All that is kept of what a process has printed, as a byte string. */
    String printedBy(int id);

    /** The end of that, as one line for a person. */
    String lastWordsOf(int id);

    /** Ends those that are left, and waits a little for those that {@code responsive} says may listen. */
    void endAll(IntPredicate responsive) throws InterruptedException;
}
