package dev.wireup.agent.step;

/** How a rank came to make no more requests. */
public enum Departure {
    /** It sent {@code finalize}. */
    FINALIZED,
    /** Its socket closed, or it ended, without it having sent {@code init}. */
    NEVER_JOINED,
    /** Its socket closed, or it ended, between {@code init} and {@code finalize}. */
    VANISHED,
    /** It has closed a PMI socket that it never used, and may still speak PMIx. */
    CLOSED_UNUSED_SOCKET,
    /** It had finalized, and is back with its next MPI program. */
    RETURNED
}
