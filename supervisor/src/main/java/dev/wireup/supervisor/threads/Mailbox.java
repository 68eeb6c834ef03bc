package dev.wireup.supervisor.threads;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/** Brings other threads' news to the main thread, which handles it while it waits for something. */
public final class Mailbox {
    /** A few for each rank of the largest job. What ranks can cause without end does not come this way. */
    private static final int CAPACITY = 1 << 22;

    private final BlockingQueue<Runnable> events = new LinkedBlockingQueue<>(CAPACITY);
    private final List<Alarm> alarms = new ArrayList<>();
    private volatile boolean overflowed;
    private boolean clockStopped;
    private long stoppedAt;
    private long stoppedFor;

    private record Alarm(long due, Runnable action) {}

    /** From any thread. It never waits, since the agent's thread calls it. */
    public void post(Runnable event) {
        if (!events.offer(event)) {
            overflowed = true;
        }
    }

    /** Runs an action during some later wait. */
    public void after(Duration delay, Runnable action) {
        alarms.add(new Alarm(now() + delay.toNanos(), action));
    }

    /** While the job is suspended, its timeout and its grace period do not run. */
    public void setClockStopped(boolean stopped) {
        long now = now();
        clockStopped = stopped;
        stoppedAt = now;
        stoppedFor = System.nanoTime() - now;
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
            event = event == null ? events.poll(wait, TimeUnit.NANOSECONDS) : event;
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
        return clockStopped ? stoppedAt : System.nanoTime() - stoppedFor;
    }

    /** Returns the nanoseconds until the next one. */
    private long ringAlarms() {
        long wait = Long.MAX_VALUE;
        // An action may add an alarm.
        for (int index = 0; index < alarms.size(); ) {
            long left = alarms.get(index).due() - now();
            if (left <= 0) {
                alarms.remove(index).action().run();
            } else {
                wait = Math.min(wait, left);
                index++;
            }
        }
        return wait;
    }
}
