package dev.wireup.launcher.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.wireup.cluster.bootstrap.JobTree;
import dev.wireup.cluster.bootstrap.Survey;
import dev.wireup.launcher.cli.Command;
import dev.wireup.node.context.Caller;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.context.SignalListener;
import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.process.ChildTracker;
import dev.wireup.node.process.JobControl;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.files.BytePaths;
import dev.wireup.supervisor.binding.PartCounts;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.job.JobFacts;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.tree.Timers;
import dev.wireup.tree.service.RootService;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Makes a job and runs it. If its ranks' places depend on what other hosts have, it first starts the daemons and asks
 * them, and until then it stands in for the job before the user's signals.
 */
public final class JobStart implements SignalListener {
    private static final int TIMED_OUT = 124;

    private final JobContext context;
    private final Mailbox mailbox = new Mailbox();
    private final Termination termination;
    private @Nullable RootService service;
    private @Nullable SignalListener job;

    /** The job has ended before its ranks had places. */
    static final class Ended extends IOException {
        @SuppressWarnings("serial") // It never leaves this JVM.
        private final Cause why;

        Ended(Cause why) {
            super(why.message());
            this.why = why;
        }

        Cause why() {
            return why;
        }
    }

    private JobStart(JobSpec spec, JobContext context) {
        this.context = context;
        termination = new Termination(mailbox, spec.settings().grace(), new Termination.Listener() {});
    }

    /** Returns the exit status. {@code onMade} is given the job before it runs. */
    public static int run(
            Command.Run run,
            JobContext context,
            JobTree.Opener trees,
            Consumer<SignalListener> frontEnd,
            Consumer<Job> onMade)
            throws IOException, UsageException, InterruptedException {
        JobSpec spec = run.job();
        if (!run.pidFile().isEmpty()) {
            writePid(run.pidFile(), context.caller());
        }
        if (!spec.cluster().awaitsReports()) {
            Job job = Job.create(run, context, trees, null);
            onMade.accept(job);
            return job.run(frontEnd);
        }
        JobFacts facts = Job.factsOf(spec, context);
        var start = new JobStart(spec, context);
        Job job;
        try {
            JobTree tree = start.open(spec, trees);
            frontEnd.accept(start);
            job = start.surveyFor(run, tree, trees);
        } catch (IOException | UsageException e) {
            facts.recordRefusal(Job.causeOf(e, facts.host()));
            throw e;
        }
        onMade.accept(job);
        return job.run(listener -> start.job = listener);
    }

    /** What only prints must not fail the job, so a file that cannot be written is only mentioned. */
    private static void writePid(String file, Caller caller) throws IOException {
        String line = caller.frontEnd().pid() + "\n";
        if (!file.equals("-") && !file.equals("+")) {
            try (var out = new FileOutputStream(ByteStrings.text(BytePaths.resolve(caller.directoryPath(), file)))) {
                out.write(line.getBytes(UTF_8));
                return;
            } catch (IOException e) {
                line = "wireup: cannot write the pid to " + UsageException.quoted(file) + "\n";
            }
        }
        int stream =
                file.equals("-") ? caller.streams().stdout() : caller.streams().stderr();
        Descriptors.write(stream, ByteBuffer.wrap(line.getBytes(UTF_8)));
    }

    private JobTree open(JobSpec spec, JobTree.Opener trees) throws IOException, UsageException, InterruptedException {
        JobTree tree = trees.open(spec, context);
        context.cleanup().atEnd(tree.service()::stop);
        service = tree.service();
        return tree;
    }

    private Job surveyFor(Command.Run run, JobTree tree, JobTree.Opener trees)
            throws IOException, UsageException, InterruptedException {
        JobSpec spec = run.job();
        if (!spec.timeout().isZero()) {
            String message = "the job timed out after " + Timers.describe(spec.timeout()) + " on "
                    + context.caller().host();
            mailbox.after(spec.timeout(), () -> termination.timeOut(TIMED_OUT, message));
        }
        return survey(run, tree, trees);
    }

    /** If the hosts that were asked first cannot hold the job, it starts afresh with all of them. */
    private Job survey(Command.Run run, JobTree tree, JobTree.Opener trees)
            throws IOException, UsageException, InterruptedException {
        JobSpec spec = run.job();
        var control = new JobControl(mailbox, new ChildTracker(context.parent(), mailbox), termination);
        var survey = new Survey(spec, context, tree, control);
        Command.Run next;
        try {
            Map<String, PartCounts> reports = survey.run(spec.launch().binding().scope());
            Cause cause = termination.cause();
            if (cause != null) {
                throw new Ended(cause);
            }
            next = run.placer().place(reports);
            if (!next.job().cluster().awaitsReports()) {
                return Job.create(next, context, (placed, same) -> survey.handOver(), control);
            }
        } catch (IOException | UsageException e) {
            survey.dismiss();
            throw e;
        }
        survey.dismiss();
        tree.service().stop();
        return survey(next, open(next.job(), trees), trees);
    }

    @Override
    public void onSignal(Signal signal) {
        mailbox.post(() -> {
            if (job != null) {
                job.onSignal(signal);
            } else if (signal.endsJob()) {
                termination.interrupt(signal, context.caller().endedBy(signal));
            } else if (signal == Signal.TSTP || signal == Signal.CONT) {
                mailbox.setClockStopped(signal == Signal.TSTP);
                requireNonNull(service).setSuspended(signal == Signal.TSTP);
            }
        });
    }

    @Override
    public void onGone() {
        mailbox.post(() -> {
            if (job == null) {
                termination.orphan();
            } else {
                job.onGone();
            }
        });
    }
}
