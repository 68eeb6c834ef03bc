package dev.wireup.supervisor.threads;

import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The threads that jobs run on. They are used again, since a pool starts several for each job. */
public final class Workers {
    private static final int IDLE_SECONDS = 5;

    /** Any thread that a job's thread makes inherits it, in whichever module that happens. */
    private static final ThreadLocal<Thread.@Nullable UncaughtExceptionHandler> GUARD = new InheritableThreadLocal<>();

    private static final ExecutorService THREADS = new ThreadPoolExecutor(
            0, Integer.MAX_VALUE, IDLE_SECONDS, TimeUnit.SECONDS, new SynchronousQueue<>(), task -> {
                var thread = new Thread(null, task, "wireup-worker", 0, false);
                thread.setDaemon(true);
                return thread;
            });

    private Workers() {}

    /** The JVM's default handler. It passes a thread's error to its job's guard, or for lack of one to this. */
    public static Thread.UncaughtExceptionHandler guardOr(Thread.UncaughtExceptionHandler unguarded) {
        return (thread, error) ->
                Objects.requireNonNullElse(GUARD.get(), unguarded).uncaughtException(thread, error);
    }

    /** What the task throws goes to the calling thread's guard. */
    public static void start(Runnable task) {
        start(task, GUARD.get());
    }

    /** Runs one job in a JVM that others share. An error on any of its threads interrupts the first, and only that. */
    public static void startJob(Runnable job) {
        var guard = new JobGuard();
        start(() -> guard.run(job), guard);
    }

    /** For a thread that the calling thread's job takes over from another job. That thread runs the result. */
    public static Runnable passGuardOn() {
        Thread.UncaughtExceptionHandler guard = GUARD.get();
        return () -> GUARD.set(guard);
    }

    /** The guard also hears of the tasks that this one starts. */
    private static void start(Runnable task, Thread.@Nullable UncaughtExceptionHandler guard) {
        THREADS.execute(() -> {
            GUARD.set(guard);
            try {
                task.run();
            } catch (RuntimeException | Error e) {
                Thread self = Thread.currentThread();
                Objects.requireNonNullElse(guard, self.getUncaughtExceptionHandler())
                        .uncaughtException(self, e);
            } finally {
                GUARD.remove();
            }
        });
    }

    private static final class JobGuard implements Thread.UncaughtExceptionHandler {
        private @Nullable Thread main;

        void run(Runnable job) {
            setMain(Thread.currentThread());
            try {
                job.run();
            } finally {
                setMain(null);
            }
        }

        @Override
        public synchronized void uncaughtException(Thread thread, Throwable error) {
            if (main != null) {
                main.interrupt();
            }
            LoggerFactory.getLogger(Workers.class).error("Unexpected error in a job", error);
        }

        private synchronized void setMain(@Nullable Thread thread) {
            main = thread;
        }
    }
}
