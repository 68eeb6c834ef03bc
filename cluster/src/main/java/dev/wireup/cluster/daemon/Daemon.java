package dev.wireup.cluster.daemon;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.wireup.cluster.orders.DaemonEvent;
import dev.wireup.cluster.orders.DaemonEventCodec;
import dev.wireup.cluster.orders.Order;
import dev.wireup.cluster.orders.OrderCodec;
import dev.wireup.cluster.start.DaemonJoinInfo;
import dev.wireup.cluster.start.LaunchProcesses;
import dev.wireup.node.context.Caller;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.context.SignalListener;
import dev.wireup.node.posix.SystemError;
import dev.wireup.node.process.ChildTracker;
import dev.wireup.node.ranks.Preloads;
import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.binding.PartCounts;
import dev.wireup.supervisor.binding.Topology;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.supervisor.threads.Workers;
import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.Lane;
import dev.wireup.tree.PendingAnswer;
import dev.wireup.tree.member.TreeMember;
import dev.wireup.tree.service.MemberService;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A daemon from its start to its end. It outlives its ranks, since its children's links pass through it. */
public final class Daemon {
    public static final Duration JOIN_INFO_PATIENCE = Duration.ofSeconds(60);
    private static final Duration HEARTBEAT = Duration.ofSeconds(1);

    /** Less than the launcher waits, so that a parent outwaits nobody but a child that is stuck. */
    private static final Duration CHILDREN_PATIENCE = Duration.ofSeconds(3);

    private final DaemonJoinInfo joinInfo;
    private final Consumer<Duration> watchdog;
    private final Mailbox mailbox = new Mailbox();
    private final Events events = new Events();
    private final Node node;
    private final MemberService service;
    private TreeMember.@Nullable Channel line;
    private @Nullable LaunchProcesses launchProcesses;
    private @Nullable PooledJobs pooledJobs;
    private Order.@Nullable Plan plan;
    private volatile @Nullable NodeJob job;
    private boolean quitting;
    private @Nullable String lostBecause;

    /**
     * What a job needs of its daemon.
     *
     * @param besideCaller whether it is a pool's, on the machine where the caller's limits, CPU set and priority hold
     */
    record Node(
            String name,
            BatchSystem batch,
            boolean besideCaller,
            JobContext context,
            Mailbox mailbox,
            ChildTracker children,
            MemberService tree) {}

    /** The watchdog kills the JVM unless it is called again in time. */
    public Daemon(JobContext context, DaemonJoinInfo joinInfo, boolean besideCaller, Consumer<Duration> watchdog)
            throws IOException {
        this(context, joinInfo, besideCaller, watchdog, MemberService.remote(joinInfo.launcher(), joinInfo.secret()));
    }

    Daemon(
            JobContext context,
            DaemonJoinInfo joinInfo,
            boolean besideCaller,
            Consumer<Duration> watchdog,
            MemberService service) {
        this.service = service;
        this.joinInfo = joinInfo;
        this.watchdog = watchdog;
        boolean byBatchSystem = joinInfo.isStartedByBatchSystem();
        BatchSystem batch = byBatchSystem ? BatchSystem.of(context.caller().environment()) : BatchSystem.NONE;
        String name = joinInfo.host().equals(DaemonJoinInfo.NAMED_BY_BATCH_SYSTEM) ? batch.nodeName() : joinInfo.host();

        context.cleanup().atEnd(service::stop);
        node = new Node(
                name, batch, besideCaller, context, mailbox, new ChildTracker(context.parent(), mailbox), service);
    }

    /** Throws if the launcher could not be reached, or was lost before the job had ended here. */
    public void run(Consumer<SignalListener> frontEnd) throws IOException, InterruptedException {
        Runnable watch = node.context().pooled() ? Workers.passGuardOn() : this::beat;
        service.loop().post(() -> {
            line = service.tree().open(ChannelIds.ORDERS, events);
            service.loop().onCrash(error -> fail(Termination.FAILURE, "failed: " + error));
            service.tree().join(node.name(), joinInfo.patience());
            watch.run();
        });
        frontEnd.accept(events);
        mailbox.await(() -> job != null || quitting);
        NodeJob started = job;
        boolean inOrder = true;
        if (started != null) {
            inOrder = started.run();
            report(DaemonEvent.Simple.DONE);
        }
        String reason = lostBecause;
        mailbox.await(() -> quitting);
        leave(inOrder && lostBecause == null);
        if (reason != null) {
            throw new IOException("cannot reach mpiexec: " + reason);
        }
    }

    /** If this JVM freezes, nobody else on the node would end its ranks. */
    private void beat() {
        watchdog.accept(service.tree().timeout().plus(HEARTBEAT));
        service.loop().schedule(HEARTBEAT, this::beat);
    }

    private void leave(boolean inOrder) throws InterruptedException {
        var childless = new AtomicBoolean();
        service.loop().post(() -> service.tree().whenChildless(() -> mailbox.post(() -> childless.set(true))));
        LaunchProcesses started = launchProcesses;
        mailbox.await(
                () -> childless.get()
                        && (pooledJobs == null || pooledJobs.isEmpty())
                        && (started == null || !started.isAnyRunning(id -> true)),
                CHILDREN_PATIENCE);
        if (inOrder) {
            service.stopInOrder();
        }
        service.stop();
        watchdog.accept(JOIN_INFO_PATIENCE);
        if (started != null) {
            started.endAll(id -> true);
        }
        node.children().seal();
    }

    private void onOrder(Order sent, Consumer<String> answer) {
        Caller own = node.context().caller();
        String original = own.environment().get(OwnPaths.ORIGINAL_VARIABLE);
        Order order = original == null ? sent : new OwnPaths(original, own.product()).applyTo(sent);
        NodeJob current = job;
        try {
            if (order instanceof Order.StartDaemon start) {
                startDaemon(start);
            } else if (order instanceof Order.JoinJob join) {
                joinJob(join, answer);
            } else if (order instanceof Order.FilePiece piece) {
                answer.accept(Preloads.receive(
                        node.context(), piece.sessionRoot(), piece.number(), piece.mode(), piece.bytes()));
            } else if (order instanceof Order.Describe describe) {
                answer.accept(describe(describe));
            } else if (order instanceof Order.Plan given) {
                plan = given;
            } else if (order instanceof Order.Start start && current == null && !quitting) {
                job = new NodeJob(node, withCopies(requireNonNull(plan)), start.share(), this::report);
                job.onOrder(order, answer);
            } else if (order == Order.Simple.QUIT) {
                quit();
            } else if (current != null) {
                current.onOrder(order, answer);
            } else {
                answer.accept("the job is ending");
            }
        } catch (IOException e) {
            fail(Termination.FAILURE, "cannot set the job up: " + e.getMessage());
            report(DaemonEvent.Simple.DONE);
        }
    }

    private Order.Plan withCopies(Order.Plan given) throws IOException {
        LaunchSpec launch = Preloads.installReceived(
                given.launch(), node.context(), given.shell().directory());
        return new Order.Plan(launch, given.shell(), given.window());
    }

    private String describe(Order.Describe order) {
        Caller own = node.context().caller();
        try {
            var machine = Topology.ofThisMachine(node.besideCaller() ? order.cpus() : own.cpus());
            Topology topology = order.scope().applyTo(machine, own.filesIn(order.directory()));
            return PartCounts.of(topology).toText();
        } catch (IOException e) {
            return String.valueOf(e.getMessage());
        }
    }

    private void joinJob(Order.JoinJob join, Consumer<String> answer) {
        try {
            pooledJobs = pooledJobs == null ? new PooledJobs(node.context(), mailbox, node.children()) : pooledJobs;
            var root = new InetSocketAddress(service.rootAddress(), join.port());
            pooledJobs.receive(
                    new DaemonJoinInfo(
                            joinInfo.secret() + join.nonce(),
                            joinInfo.host(),
                            List.of(root),
                            join.patience(),
                            joinInfo.isStartedByBatchSystem()),
                    join.besideCaller(),
                    answer);
        } catch (IOException e) {
            answer.accept(String.valueOf(e.getMessage()));
        }
    }

    private void startDaemon(Order.StartDaemon start) throws SystemError {
        launchProcesses = launchProcesses == null
                ? new LaunchProcesses(node.context().caller(), mailbox, node.children())
                : launchProcesses;
        // The user's variables serve a stand-in for ssh, but this login's, such as its agent's socket, are truer here.
        var environment = new LinkedHashMap<>(start.environment());
        environment.putAll(node.context().caller().environment());
        environment.computeIfPresent("PATH", (name, own) -> start.environment().getOrDefault(name, own) + ":" + own);
        launchProcesses.startRemotely(
                start.member(),
                start.command(),
                environment,
                joinInfo.forHost(start.host()),
                () -> report(DaemonEvent.Simple.COPYING),
                why -> report(new DaemonEvent.LaunchProcessEnded(start.member(), why)));
        LaunchProcesses started = launchProcesses;
        mailbox.after(
                joinInfo.patience(),
                () -> report(
                        new DaemonEvent.LaunchProcessPrinted(start.member(), started.lastWordsOf(start.member()))));
    }

    private void onEndedByBatchSystem(Signal signal) {
        NodeJob current = job;
        if (current == null) {
            quitting = true;
        } else {
            current.onRanksSignalled(signal);
        }
    }

    private void quit() {
        quitting = true;
        NodeJob current = job;
        if (current != null) {
            current.onOrder(Order.Simple.HURRY, unasked -> {});
        }
    }

    private void fail(int status, String what) {
        report(new DaemonEvent.Failed(status, "the daemon on " + node.name() + " " + what));
    }

    /** From any thread. */
    private void report(DaemonEvent report) {
        byte[] payload = DaemonEventCodec.encode(report);
        service.loop().post(() -> requireNonNull(line).sendToRoot(report.lane(), payload));
    }

    private final class Events implements TreeMember.Listener, SignalListener {
        @Override
        public void onMessage(byte[] payload) {
            Order order = OrderCodec.decode(payload);
            NodeJob current = job;
            if (current == null || !current.onStreamOrder(order)) {
                mailbox.post(() -> onOrder(order, unasked -> {}));
            }
        }

        @Override
        public void onQuestion(byte[] payload, PendingAnswer pending) {
            Order order = OrderCodec.decode(payload);
            Lane lane = order instanceof Order.Flush ? Lane.BULK : Lane.CONTROL;
            Consumer<String> answer = text -> service.loop().post(() -> pending.send(lane, text.getBytes(UTF_8)));
            if (order == Order.Simple.PROBE) {
                answer.accept("");
            } else {
                mailbox.post(() -> onOrder(order, answer));
            }
        }

        @Override
        public void onRootLost(String reason) {
            mailbox.post(() -> {
                lostBecause = quitting ? null : reason;
                quit();
            });
        }

        @Override
        public void onSignal(Signal signal) {
            // What the batch system sends reaches the ranks too, and a second signal could break a checkpoint.
            if (signal.endsJob() && node.batch().signalsRanks()) {
                mailbox.post(() -> onEndedByBatchSystem(signal));
                report(new DaemonEvent.Failed(node.batch().endedBy(signal, node.name())));
            } else if (signal.endsJob()) {
                fail(signal.exitStatus(), "was ended by SIG" + signal);
                mailbox.post(() -> quitting |= job == null);
            } else if ((signal == Signal.USR1 || signal == Signal.USR2) && !joinInfo.isStartedByBatchSystem()) {
                // A batch system sends these to the ranks themselves, or to the launcher too, which passes them on.
                mailbox.post(() -> onOrder(new Order.Deliver(signal), unasked -> {}));
            }
        }

        @Override
        public void onGone() {
            fail(Termination.FAILURE, "was killed");
            mailbox.post(Daemon.this::quit);
        }
    }
}
