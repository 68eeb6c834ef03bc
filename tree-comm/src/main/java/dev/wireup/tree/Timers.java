package dev.wireup.tree;

import java.time.Duration;

/** The only way that core code learns of time, so that a test can own the clock. Agent thread only. */
public interface Timers {
    Timer schedule(Duration delay, Runnable action);

    /** For a person, as in "2.5 s". */
    static String describe(Duration time) {
        String fraction = Integer.toString(1000 + time.toMillisPart()).substring(1);
        return time.toSeconds() + ("." + fraction).replaceFirst("\\.?0*$", "") + " s";
    }

    /** Duration's own division loads BigDecimal, which takes a sixth of a launch on JDK 25. */
    static Duration divide(Duration time, long divisor) {
        return Duration.ofSeconds(time.toSeconds() / divisor)
                .plusNanos((time.toSeconds() % divisor * 1_000_000_000 + time.toNanosPart()) / divisor);
    }

    /** An action that has been scheduled. */
    interface Timer {
        /** Harmless after the action has run. */
        void cancel();
    }
}
