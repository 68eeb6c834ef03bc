package dev.wireup.supervisor.job;

import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.ending.Termination;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** How a job's tasks start and are signalled. The supervisor's thread calls it, and may be called back there only. */
public interface Tasks {
    /** Makes ready what step 0 needs, such as daemons. */
    default void prepare() throws InterruptedException {}

    /** Says what a step runs and where, as far as that is known before it starts. */
    default void describe(StepPlan step, Consumer<String> lines) {
        lines.accept(step.size() + " tasks");
    }

    /** Starts a step's tasks without waiting for them. {@code onRefused} is told why, if some cannot be started. */
    void start(StepPlan step, String ticket, Consumer<String> onRefused);

    /** Returns when every process has gone. Until the job has a cause to end, it lasts while it {@code hasSteps}. */
    void await(BooleanSupplier hasSteps) throws InterruptedException;

    /** Sends a signal that should end them. What outlasts the grace time must be killed. */
    void askToEnd(Signal signal);

    /** When every step has been judged. */
    default void finish() {}

    /** See {@link Termination.Listener#review}. */
    default @Nullable Cause review(Cause cause) {
        return cause;
    }

    /** Runs the action once the ranks' stderr so far has reached the output, with any words on a lost node's end. */
    default void afterLastWords(Consumer<String> action) {
        action.accept("");
    }

    /** Every task of a step has started. Until now a spawned step's exits were held back, as it could be refused. */
    default void onLaunched(StepPlan step) {}

    /** Passes on a signal that does not end the job. TSTP and CONT stop and continue every process. */
    default void signal(Signal signal) {}

    /**
     * Only for a job that may restart: ends every process as the job's end would, but keeps the daemons.
     *
     * @param afterLastWords runs once the ranks' stderr so far has reached the output
     * @param done runs when nothing of the ranks is left, unless the job has a cause to end by then
     */
    default void endAttempt(Runnable afterLastWords, Runnable done) {
        throw new UnsupportedOperationException("these tasks cannot be restarted");
    }

    default Nodes nodes() {
        return Nodes.NEVER_LOST;
    }

    /** Empty if ranks cannot spawn. */
    default Optional<SpawnPlanner> planner() {
        return Optional.empty();
    }

    /** Kills what is left of a spawned step, forgets it, and then runs {@code done}. */
    default void clear(StepPlan step, Runnable done) {}
}
