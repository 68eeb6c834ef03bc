package dev.wireup.stepd;

/** Whoever asked for a step. It is called on the agent's thread, and must not block. */
@FunctionalInterface
public interface ClientHost {
    /** Called at most once, with the first cause. */
    void stepFailed(StepFailure failure);

    /** Called at most once for each stage. */
    default void stageReached(StepStage stage) {}

    /** A rank waits until the request is accepted or refused, now or later. */
    default void spawnRequested(SpawnRequest request) {
        request.refuse("spawn not supported");
    }
}
