package dev.wireup.stepd;

/** Whoever asked for a step. It is called on the agent's thread, and must not block. */
@FunctionalInterface
public interface ClientHost {
    /** Called at most once, with the first cause. */
    void stepFailed(StepFailure failure);
}
