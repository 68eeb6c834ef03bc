package dev.wireup.supervisor.threads;

import java.time.Duration;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Brings other threads' news to the main thread, which handles it while it waits for something. */
public final class Mailbox {
    /** A few for each rank of the largest job. What ranks can cause without end does not come this way. */
    private static final int CAPACITY = 1 << 22;

    private final BlockingQueue<Runnable> events = new LinkedBlockingQueue<>(CAPACITY);
    private final Queue<Alarm> alarms = new PriorityQueue<>();
    private final Clock clock;
    private long alarmsMade;
    private volatile boolean overflowed;
    private boolean clockStopped;
    private long stoppedAt;
    private long stoppedFor;

    /** Time and threads. A test or a simulation supplies its own, which never waits. */
    public interface Clock {
        Clock REAL = new Clock() {};

        default long nanos() {
            return System.nanoTime();
        }

        /** Returns the next event, or null once so much time has passed. */
        default @Nullable Runnable poll(BlockingQueue<Runnable> events, long nanos) throws InterruptedException {
            return events.poll(nanos, TimeUnit.NANOSECONDS);
        }

        default void runAside(Runnable work) {
            Workers.start(work);
        }
    }

    private record Alarm(long due, long serial, Runnable action) implements Comparable<Alarm> {
        @Override
        public int compareTo(Alarm other) {
            return due == other.due ? Long.compare(serial, other.serial) : Long.signum(due - other.due);
        }
    }

    public Mailbox() {
        this(Clock.REAL);
    }

    public Mailbox(Clock clock) {
        this.clock = clock;
    }

    /** For work that may block. The main thread goes on, and is given the work's result to run. */
    public void runAside(Supplier<Runnable> work) {
        clock.runAside(() -> post(work.get()));
    }

    /** From any thread. It never waits, since the agent's thread calls it. */
    public void post(Runnable event) {
        if (!events.offer(event)) {
            overflowed = true;
        }
    }

    /** Runs an action during some later wait. */
    public void after(Duration delay, Runnable action) {
        alarms.add(new Alarm(now() + delay.toNanos(), alarmsMade++, action));
    }

    /** While the job is suspended, its timeout and its grace period do not run. */
    public void setClockStopped(boolean stopped) {
        long now = now();
        clockStopped = stopped;
        stoppedAt = now;
        stoppedFor = clock.nanos() - now;
    }

    /** Of the clock itself, which never stops. */
    public long nanos() {
        return clock.nanos();
    }

    public boolean isClockStopped() {
        return clockStopped;
    }

    /** Handles what has come, and goes on until the condition holds. */
    public void await(BooleanSupplier condition) throws InterruptedException {
        while (true) {
            if (overflowed) {
                throw new IllegalStateException("more than " + CAPACITY + " events waited for the main thread");
            }
            long wait = clockStopped ? Long.MAX_VALUE : ringAlarms();
            Runnable event = events.poll();
            if (event == null && condition.getAsBoolean()) {
                return;
            }
            event = event == null ? clock.poll(events, wait) : event;
            if (event != null) {
                event.run();
            }
        }
    }

    /** The same, but for no longer than {@code limit}. */
    public void await(BooleanSupplier condition, Duration limit) throws InterruptedException {
        var expired = new AtomicBoolean();
        after(limit, () -> expired.set(true));
        await(() -> expired.get() || condition.getAsBoolean());
    }

    private long now() {
        return clockStopped ? stoppedAt : clock.nanos() - stoppedFor;
    }

    /** Returns the nanoseconds until the next one. */
    private long ringAlarms() {
        for (Alarm next = alarms.peek(); next != null; next = alarms.peek()) {
            long left = next.due() - now();
            if (left > 0) {
                return left;
            }
            alarms.remove().action().run();
        }
        return Long.MAX_VALUE;
    }
}
