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
    private static final String LOST_NODE = "lost_node";

    public static Cause of(String kind, int status, String message) {
        return new Cause(kind, status, message, 0, -1, "", 0);
    }

    public static Cause of(StepFailure failure) {
        return new Cause(
                failure.kind(),
                failure.exitStatus(),
                failure.message(),
                0,
                failure.rank().orElse(-1),
                failure.host().orElse(""),
                0);
    }

    public static Cause interrupt(Signal signal, String message) {
        return new Cause("interrupt", signal.exitStatus(), message, 0, -1, "", signal.number());
    }

    public static Cause lostNode(String host, String message) {
        return new Cause(LOST_NODE, Termination.FAILURE, message, 0, -1, host, 0);
    }

    public boolean isLostNode() {
        return kind.equals(LOST_NODE);
    }

    public boolean isFenceTimeout() {
        return kind.equals("fence_timeout");
    }

    public Cause inStep(int number) {
        return new Cause(kind, status, message, number, rank, host, signal);
    }

    public Cause withStatus(int changed) {
        return new Cause(kind, changed, message, step, rank, host, signal);
    }

    public Cause withMessage(String changed) {
        return new Cause(kind, status, changed, step, rank, host, signal);
    }
}
