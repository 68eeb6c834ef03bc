package dev.wireup.agent.step;

/** How far all of a node's ranks, or of a step's, have come. */
public enum Stage {
    SET_UP,
    LAUNCHED,
    INITIALISED,
    FINALIZED,
    ENDED
}
