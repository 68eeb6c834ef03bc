package dev.wireup.tree;

import java.math.BigDecimal;
import java.time.Duration;

/** The only way that core code learns of time, so that a test can own the clock. Agent thread only. */
public interface Timers {
    Timer schedule(Duration delay, Runnable action);

    /** For a person, as in "2.5 s". */
    static String describe(Duration time) {
        return BigDecimal.valueOf(time.toMillis(), 3).stripTrailingZeros().toPlainString() + " s";
    }

    /** An action that has been scheduled. */
    interface Timer {
        /** Harmless after the action has run. */
        void cancel();
    }
}
