package dev.wireup.node.context;

import dev.wireup.supervisor.ending.Signal;

/** Hears from the process that the user started. It is called on a thread of its own. */
public interface SignalListener {
    void onSignal(Signal signal);

    /** That process has died, or has taken the exit status. */
    void onGone();
}
