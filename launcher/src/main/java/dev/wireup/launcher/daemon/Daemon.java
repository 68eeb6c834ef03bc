package dev.wireup.launcher.daemon;

import static java.util.Objects.requireNonNull;

import dev.wireup.launcher.control.Ending;
import dev.wireup.launcher.control.Mailbox;
import dev.wireup.launcher.control.Offspring;
import dev.wireup.launcher.control.SlurmCancellation;
import dev.wireup.launcher.frontend.FrontEnd;
import dev.wireup.launcher.frontend.Premises;
import dev.wireup.launcher.node.Entry;
import dev.wireup.launcher.node.Protocols;
import dev.wireup.launcher.orders.Order;
import dev.wireup.launcher.orders.OrderCodec;
import dev.wireup.launcher.orders.Report;
import dev.wireup.launcher.orders.ReportCodec;
import dev.wireup.launcher.posix.SystemError;
import dev.wireup.launcher.process.Signal;
import dev.wireup.launcher.start.Helpers;
import dev.wireup.launcher.start.Invitation;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.tree.SharedTree;
import dev.wireup.stepd.watch.Watchers;
import dev.wireup.tree.GuestIds;
import dev.wireup.tree.member.TreeMember;
import dev.wireup.tree.site.MemberSite;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A step daemon from its invitation to its end. It outlives its ranks, since its children's links pass through it. */
public final class Daemon {
    public static final Duration INVITATION_PATIENCE = Duration.ofSeconds(60);
    private static final Duration HEARTBEAT = Duration.ofSeconds(1);

    /** Less than the launcher waits, so that a parent outwaits nobody but a child that is stuck. */
    private static final Duration CHILDREN_PATIENCE = Duration.ofSeconds(3);

    private final Invitation invitation;
    private final Consumer<Duration> watchdog;
    private final Mailbox mailbox = new Mailbox();
    private final Events events = new Events();
    private final Node node;
    private final MemberSite site;
    private final TreeMember.Step line;
    private @Nullable Helpers helpers;
    private @Nullable Guests guests;
    private volatile Order.@Nullable Plan plan;
    private volatile @Nullable NodeJob job;
    private boolean quitting;
    private @Nullable String lostBecause;

    /** Whose JVM it runs in. */
    public enum Role {
        OWNER,
        /** A pool's. */
        GUEST,
        /** A pool's, on the machine where the caller's limits, CPU set and priority hold. */
        GUEST_BESIDE_CALLER
    }

    /** What a job needs of its daemon. */
    record Node(
            String name,
            boolean startedBySlurm,
            Role role,
            Premises premises,
            Mailbox mailbox,
            Offspring offspring,
            Entry entry) {}

    /** The watchdog kills the JVM unless it is called again in time. */
    public Daemon(Premises premises, Invitation invitation, Role role, Consumer<Duration> watchdog) throws IOException {
        this.invitation = invitation;
        this.watchdog = watchdog;
        boolean bySlurm = invitation.host().equals(Invitation.NAMED_BY_SLURM);
        String name = bySlurm ? premises.caller().environment().getOrDefault("SLURMD_NODENAME", "") : invitation.host();

        site = MemberSite.remote(invitation.launcher(), invitation.secret());
        premises.belongings().atEnd(site::stop);
        var watchers = new Watchers(() -> requireNonNull(plan).work().wiring().recording(), null);
        var offspring = new Offspring(premises.parent(), mailbox, watchers);
        var protocols = new Protocols(premises, mailbox, offspring);
        MpiPlugin plugin = SharedTree.pluginAt(
                site, () -> protocols.hosting(requireNonNull(plan).work()), watchers);
        node = new Node(
                name,
                bySlurm,
                role,
                premises,
                mailbox,
                offspring,
                new Entry(plugin, premises.scratch(), protocols, mailbox, offspring));
        line = site.loop().call(() -> site.tree().open(GuestIds.ORDERS, events));
    }

    /** Throws if the launcher could not be reached, or was lost before the job had ended here. */
    public void run(Consumer<FrontEnd.Listener> frontEnd) throws IOException, InterruptedException {
        site.loop().onCrash(error -> fail(Ending.FAILURE, "failed: " + error));
        site.join(node.name(), invitation.patience());
        site.loop().post(this::beat);
        frontEnd.accept(events);
        mailbox.await(() -> job != null || quitting);
        NodeJob started = job;
        if (started != null) {
            started.run();
            report(Report.Simple.DONE);
        }
        String reason = lostBecause;
        mailbox.await(() -> quitting);
        leave();
        if (reason != null) {
            throw new IOException("cannot reach mpiexec: " + reason);
        }
    }

    /** If this JVM freezes, nobody else on the node would end its ranks. */
    private void beat() {
        watchdog.accept(site.tree().timeout().plus(HEARTBEAT));
        site.loop().schedule(HEARTBEAT, this::beat);
    }

    private void leave() throws InterruptedException {
        var childless = new AtomicBoolean();
        site.loop().post(() -> site.tree().whenChildless(() -> mailbox.post(() -> childless.set(true))));
        Helpers started = helpers;
        mailbox.await(
                () -> childless.get()
                        && (guests == null || guests.isEmpty())
                        && (started == null || !started.isAnyRunning(id -> true)),
                CHILDREN_PATIENCE);
        site.stop();
        watchdog.accept(INVITATION_PATIENCE);
        if (started != null) {
            started.endAll(id -> true);
        }
        node.offspring().seal();
    }

    private void onOrder(Order order) {
        NodeJob current = job;
        try {
            if (order instanceof Order.StartDaemon start) {
                startDaemon(start);
            } else if (order instanceof Order.Lend lend) {
                lend(lend);
            } else if (order instanceof Order.Plan given) {
                plan = given;
            } else if (order instanceof Order.Start start && current == null && !quitting) {
                job = new NodeJob(node, requireNonNull(plan), start.launch(), this::report);
            } else if (order == Order.Simple.QUIT) {
                quit();
            } else if (current != null) {
                current.onOrder(order);
            }
        } catch (IOException e) {
            fail(Ending.FAILURE, "cannot set the job up: " + e.getMessage());
            report(Report.Simple.DONE);
        }
    }

    private void lend(Order.Lend lend) {
        try {
            guests = guests == null ? new Guests(node.premises(), mailbox, node.offspring()) : guests;
            var root = new InetSocketAddress(site.rootAddress(), lend.port());
            guests.receive(
                    new Invitation(
                            invitation.secret() + lend.nonce(), invitation.host(), List.of(root), lend.patience()),
                    lend.besideCaller());
        } catch (IOException e) {
            report(new Report.Refused(lend.id(), String.valueOf(e.getMessage())));
        }
    }

    private void startDaemon(Order.StartDaemon start) throws SystemError {
        helpers = helpers == null ? new Helpers(node.premises().caller(), mailbox, node.offspring()) : helpers;
        // The user's variables serve a stand-in for ssh, but this login's, such as its agent's socket, are truer here.
        var environment = new LinkedHashMap<>(start.environment());
        environment.putAll(node.premises().caller().environment());
        environment.computeIfPresent("PATH", (name, own) -> start.environment().getOrDefault(name, own) + ":" + own);
        helpers.start(
                start.member(),
                start.command(),
                environment,
                invitation.forHost(start.host()),
                why -> report(new Report.HelperEnded(start.member(), why)));
        Helpers started = helpers;
        mailbox.after(
                invitation.patience(),
                () -> report(new Report.HelperSaid(start.member(), started.lastWordsOf(start.member()))));
    }

    private void onEndedBySlurm(Signal signal) {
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
            current.onOrder(Order.Simple.HURRY);
        }
    }

    private void fail(int status, String what) {
        report(new Report.Failed(status, "the daemon on " + node.name() + " " + what));
    }

    /** From any thread. */
    private void report(Report report) {
        byte[] payload = ReportCodec.encode(report);
        site.loop().post(() -> line.sendToRoot(report.lane(), payload));
    }

    private final class Events implements TreeMember.Listener, FrontEnd.Listener {
        @Override
        public void onMessage(byte[] payload) {
            Order order = OrderCodec.decode(payload);
            NodeJob current = job;
            if (order == Order.Simple.PROBE) {
                report(Report.Simple.ALIVE);
            } else if (current == null || !current.onStreamOrder(order)) {
                mailbox.post(() -> onOrder(order));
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
            // What Slurm sends to a step reaches its ranks too, and a second signal could break a checkpoint.
            if (signal.endsJob() && node.startedBySlurm()) {
                mailbox.post(() -> onEndedBySlurm(signal));
                report(
                        signal == Signal.TERM
                                ? new Report.Failed(SlurmCancellation.CAUSE)
                                : new Report.Failed(
                                        signal.exitStatus(),
                                        "Slurm ended the job with SIG" + signal + " on " + node.name()));
            } else if (signal.endsJob()) {
                fail(signal.exitStatus(), "was ended by SIG" + signal);
                mailbox.post(() -> quitting |= job == null);
            } else if ((signal == Signal.USR1 || signal == Signal.USR2) && !node.startedBySlurm()) {
                mailbox.post(() -> onOrder(new Order.Deliver(signal)));
            }
        }

        @Override
        public void onGone() {
            fail(Ending.FAILURE, "was killed");
            mailbox.post(Daemon.this::quit);
        }
    }
}
