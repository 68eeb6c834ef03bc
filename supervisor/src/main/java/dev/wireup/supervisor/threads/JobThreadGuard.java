package dev.wireup.supervisor.threads;

import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Runs one job in a JVM that others share. An error on any of its threads interrupts the first, and only that. */
public final class JobThreadGuard implements Thread.UncaughtExceptionHandler {
    private @Nullable Thread main;

    private JobThreadGuard() {}

    public static void start(Runnable job) {
        var guard = new JobThreadGuard();
        Workers.start(
                () -> {
                    guard.setMain(Thread.currentThread());
                    try {
                        job.run();
                    } finally {
                        guard.setMain(null);
                    }
                },
                guard);
    }

    @Override
    public synchronized void uncaughtException(Thread thread, Throwable error) {
        if (main != null) {
            main.interrupt();
        }
        LoggerFactory.getLogger(JobThreadGuard.class).error("Unexpected error in a job", error);
    }

    private synchronized void setMain(@Nullable Thread thread) {
        main = thread;
    }
}
