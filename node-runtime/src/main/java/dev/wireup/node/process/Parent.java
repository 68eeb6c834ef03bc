package dev.wireup.node.process;

import java.io.IOException;
import java.util.Collection;
import java.util.Optional;

/** The process whose children a job's ranks are, and which adopts their orphans. One thread calls it. */
public interface Parent {
    /** Before the first start. A later call replaces the listener, and undoes {@link #seal}. */
    void report(Listener listener);

    /**
     * Starts a process that obeys the instructions of rank.h, and returns its pid. It leads a process group.
     *
     * @param descriptors those of ours that the instructions name
     */
    int start(String instructions, Collection<Integer> descriptors) throws IOException;

    /** The same, for a process whose peak memory is wanted. That may take longer. */
    default int startMeasured(String instructions, Collection<Integer> descriptors) throws IOException {
        return start(instructions, descriptors);
    }

    /** The first ranks have all been started. */
    default void onRanksStarted() {}

    /** No more children will be started. Harmless twice. */
    void seal();

    /** Empty once it has gone. */
    Optional<ProcessHandle> handle();

    /** Of a process and the descendants that it has waited for. */
    record Usage(long cpuMicros, long peakKibibytes) {}

    /** Called on any thread. */
    interface Listener {
        void onExit(int pid, int waitStatus, Usage usage);

        /** The last call, and only after {@link #seal}. */
        void onChildless();

        /** The last call: the parent itself has been killed, and its children with it. */
        void onLost();
    }
}
