package dev.wireup.tree;

/** Envelopes keep their order within a lane. One lane never waits for the other. */
public enum Lane {
    CONTROL,
    /** A job's streams. A link sends these only when nothing else is waiting. */
    BULK
}
