package dev.wireup.supervisor.job;

import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.report.JobRecord;
import dev.wireup.supervisor.spec.Recovery;
import dev.wireup.supervisor.threads.Mailbox;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a job does about its failures: it may go on without some ranks, or start them all again. It keeps the steps of
 * the present attempt. The supervisor's thread only.
 */
final class Attempts implements Steps.Listener {
    private static final Duration BETWEEN_LOOKS_AT_SPARES = Duration.ofMillis(10);

    private final JobFacts job;
    private final Recovery recovery;
    private final JobRoot root;
    private final Tasks tasks;
    private final JobOutput output;
    private final Mailbox mailbox;
    private final Termination termination;
    private final Explainer explainer;
    private final List<JobRecord.Loss> losses = new ArrayList<>();
    private final List<JobRecord.Restart> restarts = new ArrayList<>();
    /** The losses that have failed their step, which under ULFM not all do. */
    private final Set<Cause> fatalLosses = new HashSet<>();

    private Steps steps;
    private @Nullable ReplacementNodes replacements;
    private boolean restarting;

    /** What the supervisor knows about a cause. */
    interface Explainer {
        /** Any thread may call it. */
        String explain(Cause cause);

        /** Runs the action once the user has been shown what was asked for before such a cause ends ranks. */
        void afterLooking(Cause cause, Runnable action);
    }

    Attempts(
            JobFacts job,
            JobRoot root,
            Tasks tasks,
            JobOutput output,
            Mailbox mailbox,
            Termination termination,
            Explainer explainer) {
        this.job = job;
        this.root = root;
        this.tasks = tasks;
        this.output = output;
        this.mailbox = mailbox;
        this.termination = termination;
        this.explainer = explainer;
        recovery = job.settings().recovery();
        steps = new Steps(job, job.first(), tasks, output, mailbox, termination, this);
    }

    Steps steps() {
        return steps;
    }

    boolean goesOn() {
        return restarting || steps.isAnyRunning();
    }

    JobRecord.History history() {
        return new JobRecord.History(steps.size(), losses, restarts);
    }

    @Override
    public void onFailed(Cause cause) {
        Steps failed = steps;
        explainer.afterLooking(cause, () -> {
            if (failed == steps && !restart(cause)) {
                // The job went on after that loss, but it is still what the status reports.
                boolean followsALoss = recovery.rule() != Recovery.Rule.ULFM && !losses.isEmpty();
                termination.fail(
                        followsALoss ? cause.withStatus(losses.get(0).cause().status()) : cause);
            }
        });
    }

    @Override
    public void onLoss(Cause loss) {
        if (termination.hasCause()) {
            return;
        }
        Cause reviewed = tasks.review(loss);
        if (reviewed != null && !reviewed.equals(loss)) { // The batch system is ending the job.
            termination.fail(loss);
        } else if (reviewed != null) {
            losses.add(new JobRecord.Loss(loss, mailbox.nanos()));
            output.announce(() -> explainer.explain(loss) + "; the job goes on");
            if (recovery.signalsSurvivors()) {
                tasks.signal(Signal.USR1);
            }
        }
    }

    @Override
    public void onConcluded(Cause outcome) {
        if (losses.stream().anyMatch(loss -> loss.cause().equals(outcome))) {
            fatalLosses.add(outcome);
        } else {
            termination.fail(outcome);
        }
    }

    /** A node's daemon is lost, whether it had ranks or not. Returns false if that ends the job. */
    boolean outlive(Cause loss) {
        if (recovery.rule() == Recovery.Rule.END || recovery.rule() == Recovery.Rule.RESTART) {
            return restart(loss);
        } else if (losses.stream()
                .map(JobRecord.Loss::cause)
                .noneMatch(known ->
                        known.kind().equals(loss.kind()) && known.host().equals(loss.host()))) {
            onLoss(loss);
        }
        return true;
    }

    /** When every process has gone. Each loss has been announced already. */
    void finish() {
        steps.finish();
        if (restarting) { // No attempt has followed, so the one that failed is the last.
            JobRecord.Restart unmade = restarts.remove(restarts.size() - 1);
            losses.add(new JobRecord.Loss(unmade.cause(), unmade.nanos()));
        }
        losses.stream()
                .map(JobRecord.Loss::cause)
                .filter(loss -> recovery.rule() != Recovery.Rule.ULFM || fatalLosses.contains(loss))
                .findFirst()
                .ifPresent(termination::follow);
    }

    /** Returns whether the job is being restarted, for this cause or for an earlier one. */
    private boolean restart(Cause cause) {
        if (termination.hasCause()
                || !goesOn()
                || (!restarting && (restarts.size() == recovery.maxRestarts() || !cause.equals(tasks.review(cause))))) {
            return false;
        } else if (!restarting) {
            restarting = true;
            restarts.add(new JobRecord.Restart(cause, steps.size(), mailbox.nanos()));
            String count = "; restart " + restarts.size() + " of " + recovery.maxRestarts();
            root.noteEnding();
            steps.abandon();
            tasks.endAttempt(() -> output.announce(() -> explainer.explain(cause) + count), this::startAgain);
        }
        return true;
    }

    private void startAgain() {
        if (termination.hasCause()) {
            return;
        }
        ReplacementNodes places = replacements == null
                ? new ReplacementNodes(job.first(), tasks.nodes(), recovery.minRanks())
                : replacements;
        replacements = places;
        if (!places.settle()) {
            mailbox.after(BETWEEN_LOOKS_AT_SPARES, this::startAgain);
        } else if (!places.hasEnough()) {
            Cause cause = restarts.get(restarts.size() - 1).cause();
            termination.fail(Cause.lostNode(
                    cause.host(),
                    "the job cannot restart without " + places.namesOfMissing()
                            + "; see --spare-hosts and --min-ranks"));
        } else {
            start(places.plan(restarts.size()), places.changes());
        }
    }

    private void start(StepPlan next, String changes) {
        if (!changes.isEmpty()) {
            output.announce("the job restarts with " + changes);
        }
        steps.finish();
        output.forgetLastLines();
        tasks.planner().ifPresent(planner -> planner.restart(next));
        steps = new Steps(job, next, tasks, output, mailbox, termination, this);
        restarting = false;
        try {
            steps.openFirst(listener -> root.reopen(next.size(), listener));
            steps.startFirst();
        } catch (IOException e) {
            termination.fail(Termination.FAILURE, "cannot restart the job on " + job.host() + ": " + e.getMessage());
        }
    }
}
