package dev.wireup.supervisor.job;

import static java.util.Objects.requireNonNull;

import dev.wireup.stepd.watch.RankStateCollector;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.report.Hints;
import dev.wireup.supervisor.spec.Version;
import dev.wireup.supervisor.status.Diagnosis;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.tree.Timers;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Watches one job from its start to its end, whoever starts its tasks. It opens the steps, ends the job on the first
 * cause, explains that to the user and writes the report. One thread runs it, and hears from others through a mailbox.
 */
public final class Supervisor {
    private static final int TIMED_OUT = 124;

    private final JobFacts job;
    private final JobRoot root;
    private final JobOutput output;
    private final Mailbox mailbox;
    private final Termination termination;
    private @Nullable Tasks tasks;
    private @Nullable Attempts attempts;
    private boolean overdue;

    public Supervisor(JobFacts job, JobRoot root, JobOutput output, Mailbox mailbox) {
        this.job = job;
        this.root = root;
        this.output = output;
        this.mailbox = mailbox;
        termination = new Termination(mailbox, job.settings().grace(), new Ending());
    }

    /** For the tasks, which have causes of their own to end the job. */
    public Termination termination() {
        return termination;
    }

    /** Whether some step has yet to end. */
    public boolean hasSteps() {
        return attempts == null || attempts.goesOn();
    }

    /** From any thread. */
    public void end(String byWhat) {
        mailbox.post(() -> termination.interrupt(Signal.TERM, "the job on " + job.host() + " was ended by " + byWhat));
    }

    /** Returns the exit status, when every process has gone and all output is out. */
    public int run(Tasks given) throws InterruptedException {
        tasks = given;
        job.tell(
                output,
                () -> "Wireup " + Version.current() + " on " + job.host() + " supervises job " + job.id() + " for "
                        + job.launcher());
        var attempts = new Attempts(job, root, given, output, mailbox, termination, new Explaining());
        this.attempts = attempts;
        Steps steps = attempts.steps();
        try {
            steps.openFirst(listener -> root.open(listener, output, () -> end("wireup kill")));
        } catch (IOException e) {
            termination.fail(Termination.FAILURE, "cannot set the job up on " + job.host() + ": " + e.getMessage());
        }
        if (!job.timeout().isZero()) {
            mailbox.after(job.timeout(), () -> {
                overdue = hasSteps();
                afterLooking(!job.settings().files().report().isEmpty(), this::timeOut);
            });
        }
        given.prepare();
        mailbox.await(() -> !mailbox.isClockStopped() || termination.hasCause());
        if (!termination.hasCause()) {
            steps.startFirst();
        }
        if (!job.settings().debugging().stallWarning().isZero()) {
            BooleanSupplier isRunning = () -> hasSteps() && !termination.hasCause();
            new StallWatch(job.settings().debugging().stallWarning(), root, output, mailbox, isRunning).start();
        }
        given.await(this::hasSteps);
        if (overdue && !termination.hasCause()) { // It has ended while it was being looked at.
            timeOut();
        }
        attempts.finish();
        given.finish();
        root.stop();
        job.tell(output, () -> "every process has gone, and the status is " + termination.status());
        termination.awaitOutput(output::drain);
        if (job.settings().files().any()) {
            record();
        }
        termination.awaitOutput(output::stop);
        return termination.status();
    }

    /** The cause's message, with a hint if there is evidence for one. Any thread may call it. */
    public String explain(Cause cause) {
        return cause.message() + hintAbout(cause).map(hint -> "; hint: " + hint).orElse("");
    }

    private Optional<String> hintAbout(Cause cause) {
        return root.hintAbout(cause.step(), cause.rank())
                .or(() -> Hints.from(cause, output.lastLinesOf(cause.step(), cause.rank())));
    }

    /** Prints where the ranks are if that was asked for, and then runs the action. */
    private void afterLooking(boolean forReport, Runnable action) {
        boolean printed = job.settings().stacksOnTimeout();
        if ((!printed && !forReport) || termination.hasCause() || !hasSteps()) {
            action.run();
            return;
        }
        mailbox.runAside(() -> {
            Diagnosis why = root.why();
            if (printed) {
                output.announce("the ranks at the timeout:\n" + why.text().stripTrailing());
                output.announce("the stacks at the timeout:\n" + root.stacks().stripTrailing());
            }
            return action;
        });
    }

    private void timeOut() {
        String detail = root.running()
                .map(running -> "; "
                        + requireNonNull(attempts)
                                .steps()
                                .nameOf(running.step())
                                .map(name -> name + " was")
                                .orElseGet(() -> describe(running))
                        + " still running")
                .orElse(" on " + job.host());
        termination.timeOut(TIMED_OUT, "the job timed out after " + Timers.describe(job.timeout()) + detail);
    }

    private static String describe(RankStateCollector.Running running) {
        int others = running.ranks().size() - 1;
        return "rank " + running.ranks().lowest() + " on " + running.host()
                + (others == 0 ? " was" : " and " + others + " more were");
    }

    private void record() {
        Cause cause = termination.cause();
        try {
            job.record(
                    cause,
                    cause == null ? List.of() : output.lastLinesOf(cause.step(), cause.rank()),
                    cause == null ? "" : hintAbout(cause).orElse(""),
                    root.records(),
                    requireNonNull(attempts).history(),
                    root.latestWhy());
        } catch (IOException e) {
            if (cause != null) {
                output.announce(String.valueOf(e.getMessage()));
            }
            termination.fail(Termination.FAILURE, String.valueOf(e.getMessage()));
        }
    }

    private final class Explaining implements Attempts.Explainer {
        @Override
        public String explain(Cause cause) {
            return Supervisor.this.explain(cause);
        }

        @Override
        public void afterLooking(Cause cause, Runnable action) {
            if (cause.isFenceTimeout()) {
                Supervisor.this.afterLooking(false, action);
            } else {
                action.run();
            }
        }
    }

    private final class Ending implements Termination.Listener {
        @Override
        public @Nullable Cause review(Cause cause) {
            return requireNonNull(tasks).review(cause);
        }

        @Override
        public boolean outlives(Cause lostNode) {
            return requireNonNull(attempts).outlive(lostNode);
        }

        @Override
        public void onCause(Cause cause) {
            root.noteEnding();
            requireNonNull(tasks)
                    .afterLastWords(words -> output.announce(() ->
                            explain(words.isEmpty() ? cause : cause.withMessage(cause.message() + "; " + words))));
        }

        @Override
        public void askRanksToEnd(Signal signal) {
            requireNonNull(tasks).askToEnd(signal);
        }
    }
}
