package dev.wireup.launcher.daemon;

import dev.wireup.launcher.control.Belongings;
import dev.wireup.launcher.control.Cause;
import dev.wireup.launcher.control.Control;
import dev.wireup.launcher.control.Ending;
import dev.wireup.launcher.control.Launch;
import dev.wireup.launcher.control.SlurmCancellation;
import dev.wireup.launcher.frontend.Caller;
import dev.wireup.launcher.frontend.Streams;
import dev.wireup.launcher.frontend.Surroundings;
import dev.wireup.launcher.node.LocalRanks;
import dev.wireup.launcher.node.Machine;
import dev.wireup.launcher.node.Share;
import dev.wireup.launcher.orders.Order;
import dev.wireup.launcher.orders.Report;
import dev.wireup.launcher.output.Uplink;
import dev.wireup.launcher.posix.Descriptors;
import dev.wireup.launcher.posix.SystemError;
import dev.wireup.launcher.process.Allowance;
import dev.wireup.launcher.process.RankStarter;
import dev.wireup.launcher.process.Signal;
import dev.wireup.launcher.spec.Work;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.NodeStep;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One job on a daemon's node. The launcher decides when it ends and why; this reports and obeys. */
final class NodeJob implements LocalRanks.Listener, Ending.Listener {
    /** Slurm sets these for each node, and the launcher's own would be wrong here. */
    private static final List<String> SLURM_NODE_VARIABLES = List.of(
            "SLURMD_NODENAME",
            "SLURM_NODEID",
            "SLURM_CPUS_ON_NODE",
            "SLURM_GPUS_ON_NODE",
            "SLURM_TOPOLOGY_ADDR",
            "SLURM_TOPOLOGY_ADDR_PATTERN",
            "CUDA_VISIBLE_DEVICES",
            "ROCR_VISIBLE_DEVICES",
            "GPU_DEVICE_ORDINAL",
            "ZE_AFFINITY_MASK");

    private final Daemon.Node node;
    private final Order.Plan plan;
    private final Machine machine;
    private final Launch first;
    private final Consumer<Report> report;
    private final Control control;
    private final Uplink uplink;
    private final @Nullable InputReceiver input;
    private final LocalRanks ranks;
    private final SlurmCancellation cancellation;
    private boolean finished;
    private @Nullable Signal alreadySent;

    /** On a node that was summoned for a spawn, the first launch is not of step 0. */
    NodeJob(Daemon.Node node, Order.Plan plan, Launch first, Consumer<Report> report) throws IOException {
        this.first = first;
        this.plan = plan;
        this.report = report;
        this.node = node;
        cancellation = new SlurmCancellation(node.premises().caller().environment());
        Belongings belongings = node.premises().belongings();

        control = new Control(
                node.mailbox(),
                node.offspring(),
                new Ending(node.mailbox(), plan.work().grace(), this));
        uplink = new Uplink(plan.window(), parcel -> report.accept(new Report.Written(parcel)));
        belongings.atEnd(uplink::close);
        boolean readsInput =
                first.step() == 0 && first.ranks().contains(plan.work().stdinRank());
        input = readsInput ? new InputReceiver(() -> report.accept(Report.Simple.WANT_INPUT)) : null;
        if (input != null) {
            belongings.atEnd(input::close);
        }
        machine =
                new Machine(node.name(), workHere(), callerOfRanks(), node.entry(), uplink.capture(), node.premises());
        ranks = new LocalRanks(machine, control, this);
        uplink.capture().start();
        if (first.step() > 0) {
            onOrder(new Order.Start(first));
        }
    }

    /** Returns when every process has gone and the output is out. */
    void run() throws InterruptedException {
        NodeStep step = null;
        try {
            if (first.step() == 0) {
                Share share = machine.entry()
                        .join(first.ticket(), machine.work(), machine.name(), first.ranks(), machine.caller());
                step = share.node();
                ranks.prepare(share, first.taps());
                report.accept(Report.Simple.JOINED);
            }
        } catch (IOException e) {
            control.ending().fail(Ending.FAILURE, "cannot set the job up on " + machine.name() + ": " + e.getMessage());
        }
        ranks.run(() -> !finished);
        if (step != null) {
            step.close();
        }
        control.awaitOutput(uplink::drain);
        uplink.stop();
    }

    /** On the agent's thread. Returns false for an order that is the main thread's. */
    boolean onStreamOrder(Order order) {
        if (order instanceof Order.Credit credit) {
            uplink.onCredit(credit.pump(), credit.weight());
        } else if (order instanceof Order.Input piece && input != null) {
            input.onInput(piece.bytes());
        }
        return order instanceof Order.Credit || order instanceof Order.Input;
    }

    /** Somebody else has sent the ranks this ending signal. */
    void onRanksSignalled(Signal signal) {
        alreadySent = signal;
    }

    void onOrder(Order order) {
        if (order instanceof Order.Deliver deliver) {
            deliver(deliver.signal());
        } else if (order instanceof Order.Flush flush) {
            uplink.flush(flush.pump(), () -> report.accept(Report.Simple.FLUSHED));
        } else if (order instanceof Order.Start start) {
            ranks.spawn(
                    0,
                    start.launch(),
                    why -> report.accept(new Report.Refused(start.launch().step(), why)));
        } else if (order instanceof Order.Confirm confirm) {
            ranks.confirm(0, confirm.step());
        } else if (order instanceof Order.Clear clear) {
            ranks.clear(0, clear.step(), () -> report.accept(new Report.Cleared(clear.step())));
        } else if (order == Order.Simple.FINISH) {
            finished = true;
        } else if (order == Order.Simple.HURRY) {
            control.ending().orphan();
        }
    }

    @Override
    public void onStarted() {
        if (input != null) {
            input.start();
        }
    }

    @Override
    public void onReaped(int waitStatus) {
        if (!control.ending().hasCause()) {
            cancellation.behindExit(waitStatus).ifPresent(control.ending()::fail);
        }
    }

    @Override
    public void onExited(int rank) {
        report.accept(new Report.Exited(rank));
    }

    @Override
    public void onCause(Cause cause) {
        report.accept(new Report.Failed(cause));
    }

    /** The launcher will ask, once it has heard the cause. */
    @Override
    public void askRanksToEnd(Signal signal) {}

    private void deliver(Signal signal) {
        if (signal.endsJob()) {
            control.ending().follow(signal);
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

    private Work workHere() {
        Caller own = node.premises().caller();
        var environment = new LinkedHashMap<>(plan.work().environment());
        environment.replace("HOSTNAME", own.host());
        for (String name : node.startedBySlurm() ? SLURM_NODE_VARIABLES : List.<String>of()) {
            environment.compute(name, (key, launchers) -> own.environment().get(name));
        }
        return plan.work().withEnvironment(environment);
    }

    /** The user's shell, as far as it can be had here. */
    private Caller callerOfRanks() throws IOException {
        Caller own = node.premises().caller();
        Surroundings theirs = plan.surroundings();
        int directory = own.origin().directory();
        // A spawned program's directory is always absolute.
        if (first.step() == 0
                && plan.work().appnumsOf(first.ranks()).stream()
                        .anyMatch(appnum ->
                                !plan.work().programs().get(appnum).directory().startsWith("/"))) {
            if (theirs.directory().isEmpty()) {
                throw new IOException(Surroundings.DELETED + "; -wdir names another");
            }
            try {
                int opened = Descriptors.openDirectory(theirs.directory());
                node.premises().belongings().atEnd(() -> Descriptors.close(opened));
                directory = opened;
            } catch (SystemError e) {
                throw new IOException(
                        "cannot change to " + ByteStrings.readable(theirs.directory()) + ": " + e.getMessage()
                                + "; -wdir names another directory",
                        e);
            }
        }
        return own.with(originOfRanks(directory), new Streams(input == null ? -1 : input.descriptor(), -1, -1));
    }

    private RankStarter.Origin originOfRanks(int directory) {
        int umask = plan.surroundings().umask();
        Allowance theirs = plan.surroundings().allowance();
        if (node.role() == Daemon.Role.GUEST_BESIDE_CALLER) {
            return new RankStarter.Origin(
                    directory, umask, theirs.limits(), theirs.cpus(), OptionalInt.of(theirs.nice()));
        }
        var limits = new HashMap<>(node.premises().caller().origin().limits());
        for (int resource : List.of(Allowance.STACK, Allowance.CORE_FILES)) {
            limits.put(resource, new Allowance.Limit(theirs.limitOn(resource).soft(), -1));
        }
        return new RankStarter.Origin(directory, umask, limits, List.of(), OptionalInt.empty());
    }
}
