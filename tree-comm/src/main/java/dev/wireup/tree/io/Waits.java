package dev.wireup.tree.io;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Bounded waits for threads other than the agent's. An interrupt is kept for the caller. One that came earlier cuts
 * short only {@link #latch}, since a cancelled task must still be able to clean up.
 */
public final class Waits {
    private Waits() {}

    /** The future's value; {@code who} names what was waited for. */
    public static <T> T result(Future<T> future, Duration limit, String who) throws IOException {
        boolean interrupted = Thread.interrupted();
        try {
            return future.get(TimeUnit.NANOSECONDS.convert(limit), TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
            if (e.getCause() instanceof IOException cause) {
                throw new IOException(cause.getMessage(), cause);
            }
            throw new IllegalStateException(e.getCause());
        } catch (TimeoutException e) {
            throw new IOException(who + " did not answer within " + limit.toSeconds() + " s", e);
        } catch (InterruptedException e) {
            interrupted = true;
            throw new InterruptedIOException("interrupted while waiting for " + who);
        } finally {
            restore(interrupted);
        }
    }

    /** Returns whether the latch opened in time. */
    public static boolean latch(CountDownLatch latch, Duration limit) {
        try {
            return latch.await(TimeUnit.NANOSECONDS.convert(limit), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    static void join(Thread thread, Duration limit) {
        boolean interrupted = Thread.interrupted();
        try {
            thread.join(limit.toMillis());
        } catch (InterruptedException e) {
            interrupted = true;
        }
        restore(interrupted);
    }

    private static void restore(boolean interrupted) {
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
