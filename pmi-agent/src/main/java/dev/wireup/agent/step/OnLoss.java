package dev.wireup.agent.step;

/** What a step does when a rank fails, or is lost with its node. An abort ends it in any case. */
public enum OnLoss {
    FAIL,
    /** The other ranks run on, and the step fails when they have ended. */
    KEEP_GOING,
    /** The other ranks are told, as MPI's fault tolerance needs, and the step succeeds if they do. */
    ULFM
}
