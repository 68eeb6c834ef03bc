package dev.wireup.launcher.job;

import static java.util.Objects.requireNonNull;

import dev.wireup.cluster.bootstrap.JobTree;
import dev.wireup.cluster.tasks.RemoteRanks;
import dev.wireup.launcher.names.NameserverCommand;
import dev.wireup.node.context.Caller;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.context.SignalListener;
import dev.wireup.node.output.Output;
import dev.wireup.node.posix.SystemError;
import dev.wireup.node.process.ChildTracker;
import dev.wireup.node.process.JobControl;
import dev.wireup.node.ranks.JoinedStep;
import dev.wireup.node.ranks.LocalRanks;
import dev.wireup.node.ranks.Machine;
import dev.wireup.node.ranks.Protocols;
import dev.wireup.node.ranks.Ranks;
import dev.wireup.node.ranks.StepJoiner;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.StepSpec;
import dev.wireup.stepd.embedding.Embeddings;
import dev.wireup.stepd.watch.StepMonitoring;
import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.hosts.Endpoint;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.report.JobRecord;
import dev.wireup.supervisor.report.RecordFiles;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Timers;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One job from start to end: its root, its output, the user's signals and the exit status. */
public final class Job {
    private static final int USAGE_ERROR = 2;
    private static final int TIMED_OUT = 124;

    /** The launcher watches its daemons' start itself, and can say more than the hooks. */
    private static final Duration NO_JOIN_TIMEOUT = Duration.ofDays(36_500);

    /** A reader may close once it has all that it wants. That fails only a job that then goes on, or writes more. */
    private static final Duration CLOSED_READER_PATIENCE = Duration.ofSeconds(1);

    private final JobSpec spec;
    private final JobContext context;
    private final Caller caller;
    private final Mailbox mailbox = new Mailbox();
    private final Events events = new Events();
    private final RootService service;
    private final Witness witness;
    private final Steps steps;
    private final Output output;
    private final Termination termination;
    private final JobControl control;
    private final Ranks ranks;
    private @Nullable Singleton singleton;

    private Job(JobSpec spec, JobContext context, JobTree.Opener trees)
            throws IOException, UsageException, InterruptedException {
        this.spec = spec;
        this.context = context;
        caller = context.caller();
        boolean here = spec.cluster().launcher() == ClusterSpec.Launcher.NONE;
        JobTree tree = here ? new JobTree(RootService.startAlone(), null) : trees.open(spec, context);
        service = tree.service();
        context.cleanup().atEnd(service::stop);
        Optional<Endpoint> nameserver = spec.dynamics().nameserver();
        witness = new Witness(spec, context, service, mailbox);
        var monitoring = new StepMonitoring(spec.diagnostics()::recording, witness.collector());
        var children = new ChildTracker(context.parent(), mailbox, monitoring);
        var protocols = new Protocols(context, mailbox, children);
        MpiPlugin plugin = new MpiPlugin(Embeddings.at(
                service,
                nameserver.isEmpty() ? null : NameserverCommand.connect(nameserver.get(), service, caller),
                () -> protocols.pmixSettings(spec.launch()),
                monitoring));
        steps = new Steps(spec, stepSpec(), plugin, mailbox, caller);
        // Before the output, which has to wait for the native libraries.
        var joiner = new StepJoiner(plugin, context.scratch(), protocols, mailbox, children);
        JoinedStep share = here ? joinHere(joiner) : null;
        output = new Output(spec, context, events);
        termination = new Termination(mailbox, spec.launch().grace(), events);
        control = new JobControl(mailbox, children, termination);
        ranks = share == null
                ? new RemoteRanks(spec, context, tree, steps.firstTicket(), output, control)
                : ranksHere(joiner, share);
        var parts = new Steps.Parts(ranks, output, termination, witness);
        steps.useParts(parts);
        witness.begin(service, parts, () -> end("wireup kill"));
        output.capture().start();
    }

    /** Sets the job up, and starts no process. If that fails, its report says why.  */
    public static Job create(JobSpec spec, JobContext context, JobTree.Opener trees)
            throws IOException, UsageException, InterruptedException {
        RecordFiles files = spec.diagnostics().files();
        Caller caller = context.caller();
        String directory = caller.shell().directory();
        files.check(directory, context.heldDescriptors());
        try {
            return new Job(spec, context, trees);
        } catch (IOException | UsageException e) {
            files.write(
                    directory,
                    new JobRecord(
                            caller.mark().startNanos(),
                            causeOf(e, caller.host()),
                            List.of(),
                            "",
                            spec.launch().size(),
                            List.of()));
            throw e;
        }
    }

    /** For a command that has failed before it had a job to blame. */
    public static Cause causeOf(Exception error, String host) {
        String where = error instanceof SystemError ? "cannot set the job up on " + host + ": " : "";
        return Cause.of(
                "error",
                error instanceof UsageException ? USAGE_ERROR : Termination.FAILURE,
                where + error.getMessage());
    }

    /** From any thread. */
    public void end(String byWhat) {
        mailbox.post(
                () -> termination.interrupt(Signal.TERM, "the job on " + caller.host() + " was ended by " + byWhat));
    }

    /** Returns the exit status, when every process has gone and all output is out. */
    public int run(Consumer<SignalListener> frontEnd) throws InterruptedException {
        frontEnd.accept(events);
        if (singleton != null) {
            singleton.serve();
        }
        if (!spec.timeout().isZero()) {
            mailbox.after(spec.timeout(), () -> witness.beforeTimeout(this::onTimeout));
        }
        ranks.run(() -> steps.isSpawning() || (singleton != null && !singleton.isGone()));
        if (singleton != null && termination.hasCause()) {
            mailbox.await(() -> requireNonNull(singleton).isGone() || termination.isGraceOver());
        }
        steps.finish();
        if (singleton != null && termination.hasCause()) {
            singleton.cleanUp();
        }
        service.stop();
        control.awaitOutput(output::drain);
        witness.end();
        control.awaitOutput(output::stop);
        return termination.status();
    }

    private StepSpec stepSpec() {
        StepSpec step = StepSpec.ofSize(spec.launch().size())
                .withJoinTimeout(NO_JOIN_TIMEOUT)
                .withUniverseSize(spec.dynamics().universeSize());
        step = spec.directModex() ? step.withDirectModex() : step;
        return spec.fenceTimeout().isZero() ? step : step.withFenceTimeout(spec.fenceTimeout());
    }

    private JoinedStep joinHere(StepJoiner joiner) throws IOException {
        Placement.Node node = spec.cluster().nodes().get(0);
        return joiner.join(steps.firstTicket(), spec.launch(), node.host().name(), node.ranks(), caller);
    }

    private Ranks ranksHere(StepJoiner joiner, JoinedStep share) throws IOException {
        var machine = new Machine(share.host(), spec.launch(), caller, joiner, output.capture(), context);
        var local = new LocalRanks(machine, control, caller.streams()::closeStdin);
        if (spec.dynamics().singleton().isPresent()) {
            singleton = new Singleton(spec.dynamics().singleton().get(), share, mailbox);
        } else {
            local.prepare(share, output.routesOf(0, 0, share.ranks()));
        }
        output.open();
        return local;
    }

    private void onSignal(Signal signal) {
        if (singleton != null && signal == Signal.INT) {
            // The terminal has sent it to the program too, which may handle it.
            return;
        } else if (signal.endsJob()) {
            termination.interrupt(signal, caller.endedBy(signal));
            return;
        } else if (signal == Signal.TSTP || signal == Signal.CONT) {
            mailbox.setClockStopped(signal == Signal.TSTP);
            service.setSuspended(signal == Signal.TSTP);
        }
        ranks.signal(signal);
    }

    private void onWriteFailed(String destination, SystemError error) {
        int status = error.errno() == SystemError.EPIPE ? Signal.PIPE.exitStatus() : Termination.FAILURE;
        String where = destination + " on " + caller.host();
        termination.fail(status, "cannot write the job's output to " + where + ": " + error.getMessage());
    }

    private void onTimeout() {
        String message = "the job timed out after " + Timers.describe(spec.timeout());
        RangeSet running = ranks.running();
        String detail =
                steps.anyChild().map(step -> "; " + step + " was still running").orElse(" on " + caller.host());
        for (Placement.Node node : spec.cluster().nodes()) {
            if (node.ranks().contains(running.lowest())) {
                String others = running.size() == 1 ? " was" : " and " + (running.size() - 1) + " more were";
                detail = "; rank " + running.lowest() + " on " + node.host().name() + others + " still running";
            }
        }
        termination.timeOut(TIMED_OUT, message + detail);
    }

    private final class Events implements SignalListener, Output.Listener, Termination.Listener {
        @Override
        public void onCause(Cause cause) {
            witness.collector().noteEnding();
            ranks.afterLastWords(words -> output.announce(
                    () -> witness.withHint(cause, cause.message() + (words.isEmpty() ? "" : "; " + words))));
        }

        @Override
        public Cause traceBack(Cause cause) {
            boolean looksSo =
                    cause.status() == Signal.TERM.exitStatus() || cause.kind().equals("lost_node");
            return BatchSystem.of(caller.environment()).cancellation(looksSo).orElse(cause);
        }

        @Override
        public void askRanksToEnd(Signal signal) {
            ranks.askToEnd(signal);
            if (singleton != null) {
                singleton.end(false);
            }
        }

        @Override
        public void onWriteFailed(String destination, SystemError error) {
            mailbox.post(() -> Job.this.onWriteFailed(destination, error));
        }

        @Override
        public void onReaderGone(String destination) {
            mailbox.post(() -> mailbox.after(CLOSED_READER_PATIENCE, () -> {
                if (!ranks.running().isEmpty() || steps.isSpawning()) {
                    Job.this.onWriteFailed(destination, new SystemError(SystemError.EPIPE));
                }
            }));
        }

        @Override
        public void onSignal(Signal signal) {
            mailbox.post(() -> Job.this.onSignal(signal));
        }

        @Override
        public void onGone() {
            mailbox.post(termination::orphan);
        }
    }
}
