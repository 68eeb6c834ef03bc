package dev.wireup.stepd;

import java.util.Optional;

/** How a step ended. */
public final class StepOutcome {
    private final Optional<StepFailure> failure;

    StepOutcome(Optional<StepFailure> failure) {
        this.failure = failure;
    }

    /** Nothing if every rank exited with 0 and finalized what it had initialised. */
    public Optional<StepFailure> failure() {
        return failure;
    }

    @Override
    public String toString() {
        return failure.map(StepFailure::message).orElse("success");
    }
}
