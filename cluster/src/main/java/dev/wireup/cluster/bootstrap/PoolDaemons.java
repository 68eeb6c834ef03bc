package dev.wireup.cluster.bootstrap;

import static java.util.Objects.requireNonNull;

import dev.wireup.cluster.orders.DaemonChannel;
import dev.wireup.cluster.orders.DaemonEvent;
import dev.wireup.cluster.orders.DaemonEventCodec;
import dev.wireup.cluster.orders.Order;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.process.JobControl;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.Occupancy;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.threads.CleanupStack;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.link.Entropy;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.root.TreeSettings;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** A pool's standing tree. Each job has a tree of its own, which these daemons join on a thread of its own. */
public final class PoolDaemons {
    private static final int NONCE_BYTES = 16;

    private final ClusterSpec spec;
    private final String ownName;
    private final Mailbox mailbox;
    private final Termination termination;
    private final RootService service;
    private final DaemonChannel daemons;
    private final DaemonBootstrap bootstrap;
    private final Map<Host, Integer> members = new HashMap<>();
    private final Set<Integer> present = ConcurrentHashMap.newKeySet();
    private final Map<Integer, Loan> loans = new ConcurrentHashMap<>();
    private final AtomicInteger serial = new AtomicInteger();
    private boolean up;

    private record Loan(int member, Consumer<String> onFailed) {}

    /** Starts nothing yet. */
    public PoolDaemons(ClusterSpec spec, JobContext context, JobControl control) throws IOException, UsageException {
        this.spec = spec;
        ownName = context.caller().host();
        mailbox = control.mailbox();
        termination = control.termination();
        service = JobTree.startSite(spec, ownName);
        daemons = new DaemonChannel(service, spec.nodes().size(), new Reports());
        bootstrap = new DaemonBootstrap(spec, context, service, daemons, control, null);
        bootstrap.makeDaemonsStanding();
        for (Placement.Node node : spec.nodes()) {
            members.put(keyOf(node.host()), members.size() + 1);
        }
    }

    /** Returns when every daemon is in the tree, or the pool has a cause to end. Main thread only. */
    public void start() throws InterruptedException {
        bootstrap.run();
        up = true;
    }

    /** Main thread only. */
    public void stop() throws InterruptedException {
        bootstrap.dismiss(() -> RangeSet.of(present).toBits());
        service.stop();
    }

    /** Whether a job would start the very same daemons. */
    public boolean canStandIn(ClusterSpec job) {
        for (Occupancy.Seat seat : job.seats()) {
            if (!members.containsKey(keyOf(seat.host()))) {
                return false;
            }
        }
        return job.launcher() == spec.launcher()
                && job.launcherProgram().equals(spec.launcherProgram())
                && job.networkInterface().equals(spec.networkInterface());
    }

    /** The names of those of the nodes, all of them the pool's, that have gone. */
    public List<String> lostAmong(List<Placement.Node> nodes) {
        var lost = new ArrayList<String>();
        for (Placement.Node node : nodes) {
            if (!present.contains(members.get(keyOf(node.host())))) {
                lost.add(node.host().name());
            }
        }
        return lost;
    }

    /** For one job that it {@link #canStandIn} for. */
    public DaemonSource source(CleanupStack cleanup) {
        return new DaemonSource() {
            // Links are not encrypted, so only this part of the job's secret crosses them.
            private final String nonce = Entropy.hex(NONCE_BYTES);
            private int port;

            @Override
            public RootService startSite(TreeSettings settings) throws IOException {
                var address = new InetSocketAddress(service.address().getAddress(), 0);
                RootService own = RootService.start(address, service.secret() + nonce, settings);
                port = own.address().getPort();
                return own;
            }

            @Override
            public void invite(Host host, Duration patience, Consumer<String> onFailed) {
                int member = requireNonNull(members.get(keyOf(host)));
                int id = serial.incrementAndGet();
                loans.put(id, new Loan(member, onFailed));
                cleanup.atEnd(() -> loans.remove(id));
                if (present.contains(member)) {
                    daemons.send(member, new Order.Lend(id, port, nonce, patience, spec.isForked(host, ownName)));
                } else {
                    onFailed.accept("the pool has lost it");
                }
            }
        };
    }

    private static Host keyOf(Host host) {
        return new Host(host.name().toLowerCase(Locale.ROOT), host.user());
    }

    private void onReport(DaemonEvent report) {
        if (report instanceof DaemonEvent.Failed failed && !up) {
            termination.fail(failed.cause());
        } else if (report instanceof DaemonEvent.Refused refused) {
            Optional.ofNullable(loans.get(refused.step()))
                    .ifPresent(loan -> loan.onFailed().accept(refused.why()));
        } else {
            bootstrap.onReport(report);
        }
    }

    private void onGone(int member, String reason) {
        if (!up) {
            termination.fail(Termination.FAILURE, "lost " + bootstrap.namesOf(RangeSet.only(member)) + ": " + reason);
        }
        for (Loan loan : loans.values()) {
            if (loan.member() == member) {
                loan.onFailed().accept("the pool has lost it: " + reason);
            }
        }
    }

    /** On the agent's thread. */
    private final class Reports implements TreeRoot.Listener {
        @Override
        public void onMessage(int member, byte[] payload) {
            DaemonEvent report = DaemonEventCodec.decode(payload);
            mailbox.post(() -> onReport(report));
        }

        @Override
        public void onMemberAttached(int member) {
            present.add(member);
            mailbox.post(() -> bootstrap.onAttached(member));
        }

        @Override
        public void onMemberGone(int member, String reason) {
            present.remove(member);
            mailbox.post(() -> onGone(member, reason));
        }
    }
}
