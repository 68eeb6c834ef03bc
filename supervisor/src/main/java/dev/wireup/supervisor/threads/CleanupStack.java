package dev.wireup.supervisor.threads;

import java.util.ArrayDeque;
import java.util.Deque;
import org.slf4j.LoggerFactory;

/** What a job must give back if its JVM goes on. A JVM of the job's own just ends. Main thread only. */
public final class CleanupStack implements AutoCloseable {
    private final Deque<Runnable> releases = new ArrayDeque<>();

    public void atEnd(Runnable release) {
        releases.push(release);
    }

    /** The last comes first. */
    @Override
    public void close() {
        for (Runnable release = releases.poll(); release != null; release = releases.poll()) {
            try {
                release.run();
            } catch (RuntimeException e) {
                LoggerFactory.getLogger(CleanupStack.class).error("Cannot release something of a job's", e);
            }
        }
    }
}
