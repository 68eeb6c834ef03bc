package dev.wireup.supervisor.ending;

import dev.wireup.stepd.StepFailure;

/**
 * Why a job ends.
 *
 * @param rank the culprit, or -1
 * @param host or empty
 * @param signal the one that ended the job from outside, or 0
 */
public record Cause(String kind, int status, String message, int step, int rank, String host, int signal) {
    public static Cause of(String kind, int status, String message) {
        return new Cause(kind, status, message, 0, -1, "", 0);
    }

    public static Cause of(StepFailure failure, int step, String messageStart) {
        return new Cause(
                failure.kind(),
                failure.exitStatus(),
                messageStart + failure.message(),
                step,
                failure.rank().orElse(-1),
                failure.host().orElse(""),
                0);
    }
}
