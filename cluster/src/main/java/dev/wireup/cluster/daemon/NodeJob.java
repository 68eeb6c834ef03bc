package dev.wireup.cluster.daemon;

import dev.wireup.cluster.orders.DaemonEvent;
import dev.wireup.cluster.orders.Order;
import dev.wireup.node.context.Caller;
import dev.wireup.node.context.ShellState;
import dev.wireup.node.context.Streams;
import dev.wireup.node.output.OutputSender;
import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.SystemError;
import dev.wireup.node.process.JobControl;
import dev.wireup.node.process.RankStarter;
import dev.wireup.node.process.ResourceLimits;
import dev.wireup.node.ranks.LocalRanks;
import dev.wireup.node.ranks.Machine;
import dev.wireup.node.ranks.NodeShare;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.input.UserFiles;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.threads.CleanupStack;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One job on a daemon's node. The launcher decides when it ends and why; this reports and obeys. */
final class NodeJob implements LocalRanks.Listener, Termination.Listener {

    private final Daemon.Node node;
    private final Order.Plan plan;

    private final NodeShare first;
    private final Consumer<DaemonEvent> report;
    private final JobControl control;
    private final OutputSender sender;
    private final @Nullable InputReceiver input;
    private final LocalRanks ranks;
    private final BatchSystem batch;
    /** Of the ranks that read stdin, how many have yet to end. */
    private int readers;

    private boolean finished;
    private @Nullable Signal alreadySent;

    /** On a node that was added for a spawn, the first launch is not of step 0. */
    NodeJob(Daemon.Node node, Order.Plan plan, NodeShare first, Consumer<DaemonEvent> report) throws IOException {
        this.first = first;
        this.plan = plan;
        this.report = report;
        this.node = node;
        batch = BatchSystem.of(node.context().caller().environment());
        CleanupStack cleanup = node.context().cleanup();

        control = new JobControl(
                node.mailbox(),
                node.children(),
                new Termination(node.mailbox(), plan.launch().grace(), this));
        sender = new OutputSender(plan.window(), output -> report.accept(new DaemonEvent.Written(output)));
        cleanup.atEnd(sender::close);
        readers = first.isFirst()
                ? first.ranks().within(plan.launch().stdinRanks()).size()
                : 0;
        input = readers > 0 ? new InputReceiver(report) : null;
        if (input != null) {
            cleanup.atEnd(input::close);
        }
        var machine = new Machine(
                node.name(),
                launchHere(),
                callerOfRanks(),
                node.tree(),
                sender.capture(),
                node.context(),
                text -> report.accept(new DaemonEvent.Warned(text)));
        ranks = new LocalRanks(machine, control, this);
        sender.capture().start();
    }

    /** Returns when every process has gone and the output is out, and says whether the job has ended by itself. */
    boolean run() throws InterruptedException {
        ranks.await(() -> !finished);
        control.termination().awaitOutput(sender::drain);
        sender.stop();
        return !control.termination().hasCause();
    }

    /** On the agent's thread. Returns false for an order that is the main thread's. */
    boolean onStreamOrder(Order order) {
        if (order instanceof Order.Credit credit) {
            sender.onCredit(credit.pump(), credit.weight());
        } else if (order instanceof Order.Input piece && input != null) {
            input.onInput(piece.bytes());
        }
        return order instanceof Order.Credit || order instanceof Order.Input;
    }

    /** Somebody else has sent the ranks this ending signal. */
    void onRanksSignalled(Signal signal) {
        alreadySent = signal;
    }

    void onOrder(Order order, Consumer<String> answer) {
        if (order instanceof Order.Deliver deliver) {
            deliver(deliver.signal());
        } else if (order instanceof Order.Flush flush) {
            sender.flush(flush.pump(), () -> answer.accept(""));
        } else if (order instanceof Order.Start start) {
            ranks.start(start.share(), refusal -> answer.accept(refusal.orElse("")));
        } else if (order instanceof Order.Confirm confirm) {
            ranks.confirm(confirm.step());
        } else if (order instanceof Order.Clear clear) {
            ranks.clear(clear.step(), () -> answer.accept(""));
        } else if (order == Order.Simple.END_ATTEMPT) {
            ranks.endAttempt(() -> answer.accept(""));
        } else if (order == Order.Simple.FINISH) {
            finished = true;
        } else if (order == Order.Simple.HURRY) {
            control.termination().orphan();
        }
    }

    @Override
    public void onStarted() {
        if (input != null) {
            input.start();
        }
    }

    @Override
    public void onExited(int step, int rank, int waitStatus) {
        if (!control.termination().hasCause()) {
            batch.cancellationBehindExit(waitStatus).ifPresent(control.termination()::fail);
        }
        if (step == 0 && plan.launch().stdinRanks().contains(rank) && --readers == 0) {
            report.accept(DaemonEvent.Simple.INPUT_CLOSED);
        }
    }

    /** The launcher will ask the ranks to end, once it has heard the cause. */
    @Override
    public void onCause(Cause cause) {
        report.accept(new DaemonEvent.Failed(cause));
    }

    private void deliver(Signal signal) {
        if (signal.endsJob()) {
            control.termination().follow(Cause.interrupt(signal, "the launcher has ended the job"));
        } else if (signal == Signal.TSTP || signal == Signal.CONT) {
            control.mailbox().setClockStopped(signal == Signal.TSTP);
        }
        if (signal == alreadySent) {
            return;
        } else if (signal.endsJob()) {
            ranks.askToEnd(signal);
        } else {
            ranks.signal(signal);
        }
    }

    private LaunchSpec launchHere() {
        Caller own = node.context().caller();
        var environment = new LinkedHashMap<>(plan.launch().environment());
        environment.replace("HOSTNAME", own.host());
        if (!batch.secretVariable().isEmpty()) {
            environment.putIfAbsent(batch.secretVariable(), own.environment().get(batch.secretVariable()));
        }
        node.batch().setNodeVariables(environment);
        return plan.launch().withEnvironment(environment);
    }

    /** The user's shell, as far as it can be had here. */
    private Caller callerOfRanks() throws IOException {
        Caller own = node.context().caller();
        ShellState theirs = plan.shell();
        int directory = own.setup().directory();
        // A spawned program's directory is always absolute.
        if (first.step() == 0
                && plan.launch().appnumsOf(first.ranks()).stream()
                        .anyMatch(appnum -> !plan.launch()
                                .programs()
                                .get(appnum)
                                .directory()
                                .startsWith("/"))) {
            if (theirs.directory().isEmpty()) {
                throw new IOException(UserFiles.DELETED + "; -wdir names another");
            }
            try {
                int opened = Descriptors.openDirectory(theirs.directory());
                node.context().cleanup().atEnd(() -> Descriptors.close(opened));
                directory = opened;
            } catch (SystemError e) {
                throw new IOException(
                        "cannot change to " + ByteStrings.readable(theirs.directory()) + ": " + e.getMessage()
                                + "; -wdir names another directory",
                        e);
            }
        }
        return own.with(
                setupOfRanks(directory),
                theirs.directory(),
                new Streams(input == null ? -1 : input.descriptor(), -1, -1));
    }

    private RankStarter.Setup setupOfRanks(int directory) {
        int umask = plan.shell().umask();
        ResourceLimits theirs = plan.shell().resources();
        if (node.besideCaller()) {
            // A shepherd has what the pool's daemon was started with, and that is seldom different.
            ResourceLimits own = node.context().caller().shell().resources();
            var differing = new HashMap<>(theirs.limits());
            differing.entrySet().removeAll(own.limits().entrySet());
            return new RankStarter.Setup(directory, umask, differing, theirs.cpus(), OptionalInt.of(theirs.nice()));
        }
        var limits = new HashMap<>(node.context().caller().setup().limits());
        for (int resource : List.of(ResourceLimits.STACK, ResourceLimits.CORE_FILES)) {
            limits.put(
                    resource, new ResourceLimits.Limit(theirs.limitOn(resource).soft(), -1));
        }
        return new RankStarter.Setup(directory, umask, limits, List.of(), OptionalInt.empty());
    }
}
