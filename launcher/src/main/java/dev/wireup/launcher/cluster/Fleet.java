package dev.wireup.launcher.cluster;

import static java.util.Objects.requireNonNull;

import dev.wireup.launcher.control.Belongings;
import dev.wireup.launcher.control.Control;
import dev.wireup.launcher.control.Ending;
import dev.wireup.launcher.control.Mailbox;
import dev.wireup.launcher.frontend.Premises;
import dev.wireup.launcher.hosts.Host;
import dev.wireup.launcher.hosts.Occupancy;
import dev.wireup.launcher.hosts.Placement;
import dev.wireup.launcher.input.UsageException;
import dev.wireup.launcher.orders.Order;
import dev.wireup.launcher.orders.Report;
import dev.wireup.launcher.orders.ReportCodec;
import dev.wireup.launcher.spec.ClusterSpec;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.link.Entropy;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.root.TreeSettings;
import dev.wireup.tree.site.RootSite;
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
public final class Fleet {
    private static final int NONCE_BYTES = 16;

    private final ClusterSpec spec;
    private final String ownName;
    private final Mailbox mailbox;
    private final Ending ending;
    private final RootSite site;
    private final Daemons daemons;
    private final Muster muster;
    private final Map<Host, Integer> members = new HashMap<>();
    private final Set<Integer> present = ConcurrentHashMap.newKeySet();
    private final Map<Integer, Loan> loans = new ConcurrentHashMap<>();
    private final AtomicInteger serial = new AtomicInteger();
    private boolean up;

    private record Loan(int member, Consumer<String> onFailed) {}

    /** Starts nothing yet. */
    public Fleet(ClusterSpec spec, Premises premises, Control control) throws IOException, UsageException {
        this.spec = spec;
        ownName = premises.caller().host();
        mailbox = control.mailbox();
        ending = control.ending();
        site = Cluster.startSite(spec, ownName);
        daemons = new Daemons(site, spec.nodes().size(), new Reports());
        muster = new Muster(spec, premises, site, daemons, control, null);
        muster.makeDaemonsStanding();
        for (Placement.Node node : spec.nodes()) {
            members.put(keyOf(node.host()), members.size() + 1);
        }
    }

    /** Returns when every daemon is in the tree, or the pool has a cause to end. Main thread only. */
    public void start() throws InterruptedException {
        muster.run();
        up = true;
    }

    /** Main thread only. */
    public void stop() throws InterruptedException {
        muster.dismiss(() -> RangeSet.of(present).toBits());
        site.stop();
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
    public Recruiter recruiter(Belongings belongings) {
        return new Recruiter() {
            // Links are not encrypted, so only this part of the job's secret crosses them.
            private final String nonce = Entropy.hex(NONCE_BYTES);
            private int port;

            @Override
            public RootSite startSite(TreeSettings settings) throws IOException {
                var address = new InetSocketAddress(site.address().getAddress(), 0);
                RootSite own = RootSite.start(address, site.secret() + nonce, settings);
                port = own.address().getPort();
                return own;
            }

            @Override
            public void invite(Host host, Duration patience, Consumer<String> onFailed) {
                int member = requireNonNull(members.get(keyOf(host)));
                int id = serial.incrementAndGet();
                loans.put(id, new Loan(member, onFailed));
                belongings.atEnd(() -> loans.remove(id));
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

    private void onReport(Report report) {
        if (report instanceof Report.Failed failed && !up) {
            ending.fail(failed.cause());
        } else if (report instanceof Report.Refused refused) {
            Optional.ofNullable(loans.get(refused.step()))
                    .ifPresent(loan -> loan.onFailed().accept(refused.why()));
        } else {
            muster.onReport(report);
        }
    }

    private void onGone(int member, String reason) {
        if (!up) {
            ending.fail(Ending.FAILURE, "lost " + muster.namesOf(RangeSet.only(member)) + ": " + reason);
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
            Report report = ReportCodec.decode(payload);
            mailbox.post(() -> onReport(report));
        }

        @Override
        public void onMemberAttached(int member) {
            present.add(member);
            mailbox.post(() -> muster.onAttached(member));
        }

        @Override
        public void onMemberGone(int member, String reason) {
            present.remove(member);
            mailbox.post(() -> onGone(member, reason));
        }
    }
}
