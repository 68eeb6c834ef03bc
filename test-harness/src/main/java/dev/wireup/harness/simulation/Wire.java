package dev.wireup.harness.simulation;

import dev.wireup.tree.Frame;

/** Decides when frames arrive. */
public interface Wire {
    /** Has {@code deliver} run when the frame gets from one machine to the other, which may be more than once. */
    void carry(Machine from, Machine to, Frame frame, Runnable deliver);
}
