package dev.wireup.stepd;

/** Whoever asked for a step. It is called on the agent's thread, and must not block. */
@FunctionalInterface
public interface ClientHost {
    /** Called at most once, with the first cause. */
    void stepFailed(StepFailure failure);

    /** In a step that {@linkplain StepSpec#withKeepGoing keeps going}: once for each failed rank or lost node. */
    default void rankLost(StepFailure loss) {}

    /** Called at most once for each stage. */
    default void stageReached(StepStage stage) {}

    /** A PMIx client has text for the user, with one char per byte. */
    default void logged(boolean toStderr, String text) {}

    /** A rank waits until the request is accepted or refused, now or later. */
    default void spawnRequested(SpawnRequest request) {
        request.refuse("spawn not supported");
    }
}
