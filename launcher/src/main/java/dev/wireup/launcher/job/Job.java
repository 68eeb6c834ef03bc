package dev.wireup.launcher.job;

import dev.wireup.cluster.bootstrap.JobTree;
import dev.wireup.cluster.tasks.RemoteTasks;
import dev.wireup.launcher.cli.Command;
import dev.wireup.node.context.Caller;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.context.SignalListener;
import dev.wireup.node.output.Output;
import dev.wireup.node.posix.SystemError;
import dev.wireup.node.process.ChildTracker;
import dev.wireup.node.process.JobControl;
import dev.wireup.node.ranks.PlacedTasks;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.StepSpec;
import dev.wireup.stepd.names.RemoteNames;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.hosts.Endpoint;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.job.JobFacts;
import dev.wireup.supervisor.job.StepPlan;
import dev.wireup.supervisor.job.Supervisor;
import dev.wireup.supervisor.job.TreeJobRoot;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One job of mpiexec, cold or pooled. It gives the supervisor its tasks and its output, and passes on the user's
 * signals.
 */
public final class Job {
    private static final int USAGE_ERROR = 2;
    /** The launcher watches its daemons' start itself, and can say more than the hooks. */
    private static final Duration NO_JOIN_TIMEOUT = Duration.ofDays(36_500);
    /** A reader may close once it has all that it wants. That fails only a job that then goes on, or writes more. */
    private static final Duration CLOSED_READER_PATIENCE = Duration.ofSeconds(1);

    private final JobSpec spec;
    private final Caller caller;
    private final Mailbox mailbox;
    private final Events events = new Events();
    private final RootService service;

    private final Supervisor supervisor;
    private final PlacedTasks tasks;

    private Job(Command.Run run, JobFacts facts, JobContext context, JobTree.Opener trees, @Nullable JobControl survey)
            throws IOException, UsageException, InterruptedException {
        spec = run.job();
        mailbox = survey == null ? new Mailbox() : survey.mailbox();
        caller = context.caller();
        boolean here = spec.cluster().launcher() == ClusterSpec.Launcher.NONE;
        JobTree tree = here
                ? new JobTree(
                        RootService.startAlone(
                                spec.cluster().nodeTimeout(),
                                spec.settings().ports(),
                                spec.settings().encryption()),
                        null)
                : trees.open(spec, context);
        service = tree.service();
        context.cleanup().atEnd(service::stop);
        Optional<Endpoint> nameserver = spec.nameserver();
        RemoteNames names = nameserver.isEmpty() ? null : NameserverCommand.connect(nameserver.get(), service, caller);
        StepSpec first = StepSpec.ofSize(spec.launch().size())
                .withJoinTimeout(NO_JOIN_TIMEOUT)
                .withUniverseSize(spec.universeSize());
        var root = new TreeJobRoot(
                facts,
                service,
                spec.directModex() ? first.withDirectModex() : first,
                names,
                Path.of(caller.frontEnd().statusSocket()));
        var output = new Output(spec, context, events);
        if (spec.requests().exitCodes()) {
            output.endWith(() -> ExitCodes.of(spec.cluster(), lastOf(root.records()), caller.host()));
        }
        supervisor = new Supervisor(facts, root, output, mailbox);
        ChildTracker children = survey == null ? new ChildTracker(context.parent(), mailbox) : survey.children();
        var control = new JobControl(mailbox, children, supervisor.termination());
        tasks = here
                ? new LocalTasks(spec, facts, context, service, output, control)
                : new RemoteTasks(spec, facts, context, tree, output, control);
        String table = spec.requests().processTable();
        if (!table.isEmpty()) {
            tasks.whenLaunched(() -> ProcessTable.print(spec.launch(), root.collector(), output, table.equals("+")));
        }
        if (output.isStderrATerminal()) {
            new ProgressLine(spec, root.collector(), tasks, output, control).start();
        }
        output.capture().start();
        run.notices().forEach(output::announce);
        if (names != null) {
            names.whenLost(output::trace);
        }
    }

    /**
     * Sets the job up, and starts no process. If that fails, its report says why. {@code survey} is what has watched
     * the daemons, if they run already.
     */
    static Job create(Command.Run run, JobContext context, JobTree.Opener trees, @Nullable JobControl survey)
            throws IOException, UsageException, InterruptedException {
        JobFacts facts = factsOf(run.job(), context);
        try {
            return new Job(run, facts, context, trees, survey);
        } catch (IOException | UsageException e) {
            if (survey == null) {
                facts.recordRefusal(causeOf(e, facts.host()));
            }
            throw e;
        }
    }

    /** It refuses a report or a timeline that could not be written. */
    static JobFacts factsOf(JobSpec spec, JobContext context) throws IOException, UsageException {
        Caller caller = context.caller();
        var facts = new JobFacts(
                "mpiexec",
                caller.frontEnd().pid(),
                ByteStrings.readable(
                        String.join(" ", spec.launch().programs().get(0).arguments())),
                caller.host(),
                caller.shell().directory(),
                caller.frontEnd().startNanos(),
                spec.timeout(),
                spec.settings(),
                StepPlan.firstOf(spec));
        spec.settings().files().check(facts.directory(), context.heldDescriptors());
        return facts;
    }

    /** For a command that has failed before it had a job to blame. */
    public static Cause causeOf(Exception error, String host) {
        if (error instanceof JobStart.Ended ended) {
            return ended.why();
        }
        String where = error instanceof SystemError ? "cannot set the job up on " + host + ": " : "";
        return Cause.of(
                "error",
                error instanceof UsageException ? USAGE_ERROR : Termination.FAILURE,
                where + error.getMessage());
    }

    /** From any thread. */
    public void end(String byWhat) {
        supervisor.end(byWhat);
    }

    /** Returns the exit status, when every process has gone and all output is out. */
    public int run(Consumer<SignalListener> frontEnd) throws InterruptedException {
        frontEnd.accept(events);
        return supervisor.run(tasks);
    }

    private static <T> T lastOf(List<T> items) {
        return items.get(items.size() - 1);
    }

    private void onSignal(Signal signal) {
        if (signal == Signal.INT && spec.singleton().isPresent()) {
            // The terminal has sent it to the program too, which may handle it.
            return;
        } else if (signal.endsJob()) {
            supervisor.termination().interrupt(signal, caller.endedBy(signal));
            return;
        } else if (signal == Signal.TSTP || signal == Signal.CONT) {
            mailbox.setClockStopped(signal == Signal.TSTP);
            service.setSuspended(signal == Signal.TSTP);
        } else if (!spec.requests().forwarded().contains(signal)) {
            return;
        }
        tasks.signal(signal);
    }

    private final class Events implements SignalListener, Output.Listener {
        @Override
        public void onWriteFailed(String destination, SystemError error) {
            int status = error.errno() == SystemError.EPIPE ? Signal.PIPE.exitStatus() : Termination.FAILURE;
            String message = "cannot write the job's output to " + destination + " on " + caller.host() + ": "
                    + error.getMessage();
            mailbox.post(() -> supervisor.termination().fail(status, message));
        }

        @Override
        public void onReaderGone(String destination) {
            mailbox.post(() -> mailbox.after(CLOSED_READER_PATIENCE, () -> {
                if (supervisor.hasSteps()) {
                    onWriteFailed(destination, new SystemError(SystemError.EPIPE));
                }
            }));
        }

        @Override
        public void onSignal(Signal signal) {
            mailbox.post(() -> Job.this.onSignal(signal));
        }

        @Override
        public void onGone() {
            mailbox.post(supervisor.termination()::orphan);
        }
    }
}
