package dev.wireup.stepd;

import dev.wireup.agent.step.Failure;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;

/** The first cause of a step's failure. */
public final class StepFailure {
    private final Failure failure;

    StepFailure(Failure failure) {
        this.failure = failure;
    }

    /** The rank to blame, if one is. */
    public OptionalInt rank() {
        return failure.rank() == Failure.NO_RANK ? OptionalInt.empty() : OptionalInt.of(failure.rank());
    }

    /** The name of the node where it happened, if it was on one. */
    public Optional<String> host() {
        return failure.host().isEmpty() ? Optional.empty() : Optional.of(failure.host());
    }

    /** One of exit, signal, abort, no_finalize, missing_rank, fence_timeout, lost_node and error. More may be added. */
    public String kind() {
        return failure.kind().name().toLowerCase(Locale.ROOT);
    }

    /** What a launcher should exit with: from 1 to 255. */
    public int exitStatus() {
        return failure.exitStatus();
    }

    /** One line for a person, which names the rank, the host and the cause. Its wording may change. */
    public String message() {
        return failure.message();
    }

    @Override
    public String toString() {
        return message();
    }
}
