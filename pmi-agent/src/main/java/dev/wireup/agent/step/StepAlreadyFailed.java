package dev.wireup.agent.step;

import java.io.IOException;

/** A node has come too late. The root has named the cause, so the node's embedder need not. */
public final class StepAlreadyFailed extends IOException {
    public StepAlreadyFailed(Failure cause) {
        super("the step has failed: " + cause.message());
    }
}
