package dev.wireup.launcher.job;

import static java.util.Objects.requireNonNull;

import dev.wireup.launcher.cluster.Cluster;
import dev.wireup.launcher.cluster.Recruiter;
import dev.wireup.launcher.control.Cause;
import dev.wireup.launcher.control.Control;
import dev.wireup.launcher.control.Ending;
import dev.wireup.launcher.control.Mailbox;
import dev.wireup.launcher.control.Offspring;
import dev.wireup.launcher.control.Ranks;
import dev.wireup.launcher.control.SlurmCancellation;
import dev.wireup.launcher.frontend.Caller;
import dev.wireup.launcher.frontend.FrontEnd;
import dev.wireup.launcher.frontend.Premises;
import dev.wireup.launcher.hosts.Endpoint;
import dev.wireup.launcher.hosts.Placement;
import dev.wireup.launcher.input.UsageException;
import dev.wireup.launcher.names.NameserverCommand;
import dev.wireup.launcher.node.Entry;
import dev.wireup.launcher.node.LocalRanks;
import dev.wireup.launcher.node.Machine;
import dev.wireup.launcher.node.Protocols;
import dev.wireup.launcher.node.Share;
import dev.wireup.launcher.output.Output;
import dev.wireup.launcher.posix.SystemError;
import dev.wireup.launcher.process.Signal;
import dev.wireup.launcher.report.JobRecord;
import dev.wireup.launcher.report.RecordFiles;
import dev.wireup.launcher.spec.ClusterSpec;
import dev.wireup.launcher.spec.JobSpec;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.StepSpec;
import dev.wireup.stepd.tree.SharedTree;
import dev.wireup.stepd.watch.Watchers;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Timers;
import dev.wireup.tree.site.RootSite;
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
    private final Premises premises;
    private final Caller caller;
    private final Mailbox mailbox = new Mailbox();
    private final Events events = new Events();
    private final RootSite site;
    private final Witness witness;
    private final Steps steps;
    private final Output output;
    private final Ending ending;
    private final Control control;
    private final Ranks ranks;
    private @Nullable Singleton singleton;

    private Job(JobSpec spec, Premises premises, @Nullable Recruiter pools)
            throws IOException, UsageException, InterruptedException {
        this.spec = spec;
        this.premises = premises;
        caller = premises.caller();
        boolean here = spec.cluster().launcher() == ClusterSpec.Launcher.NONE;
        Cluster.Tree tree = here ? new Cluster.Tree(RootSite.startAlone(), null) : Cluster.plant(spec, caller, pools);
        site = tree.site();
        premises.belongings().atEnd(site::stop);
        Optional<Endpoint> nameserver = spec.dynamics().nameserver();
        witness = new Witness(spec, premises, site, mailbox);
        var watchers = new Watchers(spec.diagnostics()::recording, witness.observatory());
        var offspring = new Offspring(premises.parent(), mailbox, watchers);
        var protocols = new Protocols(premises, mailbox, offspring);
        MpiPlugin plugin = SharedTree.pluginAt(
                site,
                nameserver.isEmpty() ? null : NameserverCommand.connect(nameserver.get(), site, caller),
                () -> protocols.hosting(spec.work()),
                watchers);
        steps = new Steps(spec, stepSpec(), plugin, mailbox, caller);
        // Before the output, which has to wait for the native libraries.
        var entry = new Entry(plugin, premises.scratch(), protocols, mailbox, offspring);
        Share share = here ? joinHere(entry) : null;
        output = new Output(spec, premises, events);
        ending = new Ending(mailbox, spec.work().grace(), events);
        control = new Control(mailbox, offspring, ending);
        ranks = share == null
                ? new Cluster(spec, premises, tree, steps.firstTicket(), output, control)
                : ranksHere(entry, share);
        var parts = new Steps.Parts(ranks, output, ending, witness);
        steps.useParts(parts);
        witness.begin(site, parts, () -> end("wireup kill"));
        output.capture().start();
    }

    /** Sets the job up, and starts no process. If that fails, its report says why. The recruiter is a pool's. */
    public static Job create(JobSpec spec, Premises premises, @Nullable Recruiter pools)
            throws IOException, UsageException, InterruptedException {
        RecordFiles files = spec.diagnostics().files();
        Caller caller = premises.caller();
        String directory = caller.surroundings().directory();
        files.check(directory, premises.heldDescriptors());
        try {
            return new Job(spec, premises, pools);
        } catch (IOException | UsageException e) {
            files.write(
                    directory,
                    new JobRecord(
                            caller.mark().startNanos(),
                            causeOf(e, caller.host()),
                            List.of(),
                            "",
                            spec.work().size(),
                            List.of()));
            throw e;
        }
    }

    /** For a command that has failed before it had a job to blame. */
    public static Cause causeOf(Exception error, String host) {
        String where = error instanceof SystemError ? "cannot set the job up on " + host + ": " : "";
        return Cause.of(
                "error", error instanceof UsageException ? USAGE_ERROR : Ending.FAILURE, where + error.getMessage());
    }

    /** From any thread. */
    public void end(String byWhat) {
        mailbox.post(() -> ending.interrupt(Signal.TERM, "the job on " + caller.host() + " was ended by " + byWhat));
    }

    /** Returns the exit status, when every process has gone and all output is out. */
    public int run(Consumer<FrontEnd.Listener> frontEnd) throws InterruptedException {
        frontEnd.accept(events);
        if (singleton != null) {
            singleton.serve();
        }
        if (!spec.timeout().isZero()) {
            mailbox.after(spec.timeout(), () -> witness.beforeTimeout(this::onTimeout));
        }
        ranks.run(() -> steps.isSpawning() || (singleton != null && !singleton.isGone()));
        if (singleton != null && ending.hasCause()) {
            mailbox.await(() -> requireNonNull(singleton).isGone() || ending.isGraceOver());
        }
        steps.finish();
        if (singleton != null && ending.hasCause()) {
            singleton.cleanUp();
        }
        site.stop();
        control.awaitOutput(output::drain);
        witness.end();
        control.awaitOutput(output::stop);
        return ending.status();
    }

    private StepSpec stepSpec() {
        StepSpec step = StepSpec.ofSize(spec.work().size())
                .withJoinTimeout(NO_JOIN_TIMEOUT)
                .withUniverseSize(spec.dynamics().universeSize());
        step = spec.directModex() ? step.withDirectModex() : step;
        return spec.fenceTimeout().isZero() ? step : step.withFenceTimeout(spec.fenceTimeout());
    }

    private Share joinHere(Entry entry) throws IOException {
        Placement.Node node = spec.cluster().nodes().get(0);
        return entry.join(steps.firstTicket(), spec.work(), node.host().name(), node.ranks(), caller);
    }

    private Ranks ranksHere(Entry entry, Share share) throws IOException {
        var machine = new Machine(share.host(), spec.work(), caller, entry, output.capture(), premises);
        var local = new LocalRanks(machine, control, caller.streams()::closeStdin);
        if (spec.dynamics().singleton().isPresent()) {
            singleton = new Singleton(spec.dynamics().singleton().get(), share, mailbox);
        } else {
            local.prepare(share, output.tapsOf(0, 0, share.ranks()));
        }
        output.open();
        return local;
    }

    private void onSignal(Signal signal) {
        if (singleton != null && signal == Signal.INT) {
            // The terminal has sent it to the program too, which may handle it.
            return;
        } else if (signal.endsJob()) {
            ending.interrupt(signal, caller.endedBy(signal));
            return;
        } else if (signal == Signal.TSTP || signal == Signal.CONT) {
            mailbox.setClockStopped(signal == Signal.TSTP);
            site.setSuspended(signal == Signal.TSTP);
        }
        ranks.signal(signal);
    }

    private void onWriteFailed(String destination, SystemError error) {
        int status = error.errno() == SystemError.EPIPE ? Signal.PIPE.exitStatus() : Ending.FAILURE;
        String where = destination + " on " + caller.host();
        ending.fail(status, "cannot write the job's output to " + where + ": " + error.getMessage());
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
        ending.timeOut(TIMED_OUT, message + detail);
    }

    private final class Events implements FrontEnd.Listener, Output.Listener, Ending.Listener {
        @Override
        public void onCause(Cause cause) {
            witness.observatory().noteEnding();
            ranks.afterLastWords(words -> output.announce(
                    () -> witness.withHint(cause, cause.message() + (words.isEmpty() ? "" : "; " + words))));
        }

        @Override
        public Cause traceBack(Cause cause) {
            boolean looksSo =
                    cause.status() == Signal.TERM.exitStatus() || cause.kind().equals("lost_node");
            return new SlurmCancellation(caller.environment()).behind(looksSo).orElse(cause);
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
            mailbox.post(ending::orphan);
        }
    }
}
