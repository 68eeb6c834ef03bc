package dev.wireup.stepd;

import dev.wireup.agent.step.Failure;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/** Keeps a host's own exceptions out of the agent. */
final class HostCalls {
    private HostCalls() {}

    static Consumer<Failure> guarded(Consumer<StepFailure> callback) {
        return failure -> {
            try {
                callback.accept(new StepFailure(failure));
            } catch (RuntimeException e) {
                LoggerFactory.getLogger(MpiPlugin.class).error("The host's stepFailed threw", e);
            }
        };
    }
}
