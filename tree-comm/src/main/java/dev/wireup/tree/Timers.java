package dev.wireup.tree;

import java.time.Duration;

/** The only way that core code learns of time, so that a test can own the clock. Agent thread only. */
public interface Timers {
    Timer schedule(Duration delay, Runnable action);

    /** An action that has been scheduled. */
    interface Timer {
        /** Harmless after the action has run. */
        void cancel();
    }
}
