package dev.wireup.harness.simulation;

import dev.wireup.tree.Timers;
import java.time.Duration;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.function.BooleanSupplier;

/** Simulated time, which jumps from one event to the next. Events that are due together run in the order of asking. */
public final class Clock implements Timers {
    private final PriorityQueue<Event> events = new PriorityQueue<>(
            Comparator.comparingLong((Event event) -> event.due).thenComparingLong(event -> event.serial));
    private long now;
    private long serials;

    private final class Event implements Timer {
        private final long due;
        private final long serial = serials++;
        private Runnable action;

        Event(long due, Runnable action) {
            this.due = due;
            this.action = action;
        }

        @Override
        public void cancel() {
            action = () -> {};
        }
    }

    public long nanos() {
        return now;
    }

    @Override
    public Timer schedule(Duration delay, Runnable action) {
        return at(now + delay.toNanos(), action);
    }

    public Timer at(long nanos, Runnable action) {
        var event = new Event(nanos, action);
        events.add(event);
        return event;
    }

    /** Returns false if the limit passes first. */
    public boolean runUntil(BooleanSupplier condition, Duration limit) {
        long end = now + limit.toNanos();
        while (!condition.getAsBoolean()) {
            if (events.isEmpty() || events.element().due > end) {
                now = end;
                return false;
            }
            Event event = events.remove();
            now = event.due;
            event.action.run();
        }
        return true;
    }
}
