package dev.wireup.stepd;

/** Whoever starts a node's tasks. It is called on the agent's thread, and must not block. */
@FunctionalInterface
public interface NodeHost {
    /** Called at most once. The embedder must now end its tasks; their exits are not blamed. */
    void stepFailed(StepFailure failure);

    /** A PMIx client wants this signal sent to a task. */
    default void signalRequested(int localRank, int signal) {}
}
