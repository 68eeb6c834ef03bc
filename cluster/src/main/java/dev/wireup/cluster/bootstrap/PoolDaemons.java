package dev.wireup.cluster.bootstrap;

import static java.util.Objects.requireNonNull;

import dev.wireup.cluster.orders.DaemonChannel;
import dev.wireup.cluster.orders.DaemonEvent;
import dev.wireup.cluster.orders.DaemonEventCodec;
import dev.wireup.cluster.orders.Order;
import dev.wireup.cluster.start.DaemonCommands;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.process.JobControl;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.spec.PortVariables;
import dev.wireup.supervisor.spec.SentVariables;
import dev.wireup.supervisor.threads.Workers;
import dev.wireup.tree.Encryption;
import dev.wireup.tree.PortRange;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.service.KeptRoots;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/** A pool's daemons and their tree. Each job has a tree of its own, which may get the links of an earlier one. */
public final class PoolDaemons {
    private static final int MOST_KEPT_ROOTS = 4;

    /** Of the pool's descriptors, kept roots may hold one in so many. */
    private static final int KEPT_SHARE = 16;

    private static final Duration FIRST_PAUSE = Duration.ofMillis(500);
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(1);

    private final ClusterSpec spec;
    private final PortRange ports;
    private final JobControl control;
    private final RootService service;
    private final KeptRoots roots;
    private final DaemonChannel daemons;
    private final DaemonBootstrap bootstrap;
    private final Map<Host, Integer> members = new ConcurrentHashMap<>();
    private final Set<Integer> present = ConcurrentHashMap.newKeySet();

    private int replacements;
    private boolean up;
    private boolean stopped;

    public PoolDaemons(ClusterSpec spec, JobContext context, JobControl control) throws IOException, UsageException {
        this(spec, PortVariables.rangeIn(context.caller().environment()).orElse(PortRange.ANY), context, control);
    }

    /** Starts nothing yet. The ports are also those of each job that names none. */
    public PoolDaemons(ClusterSpec spec, PortRange ports, JobContext context, JobControl control)
            throws IOException, UsageException {
        this.spec = spec;
        this.ports = ports;
        this.control = control;
        // It serves jobs with any rule, and carries only a few bytes for each.
        service = JobTree.startRoot(
                spec, ports, Encryption.ALWAYS, context.caller().host());
        long room = context.descriptorLimit() / KEPT_SHARE / (spec.nodes().size() + MOST_KEPT_ROOTS);
        roots = new KeptRoots(
                service.address().getAddress(), service.secret(), spec.nodes().size(), (int)
                        Math.min(MOST_KEPT_ROOTS, room));
        daemons = new DaemonChannel(service, spec.nodes().size(), new Reports());
        var commands = new DaemonCommands(spec, context.caller(), true);
        bootstrap = new JobTree(service, null).bootstrap(commands, ports, context, daemons, control, command -> {});
        for (Placement.Node node : spec.nodes()) {
            members.put(keyOf(node.host()), members.size() + 1);
        }
    }

    /** Before they start. */
    public void sendOnly(SentVariables variables) {
        bootstrap.sendOnly(variables);
    }

    /** Returns when every daemon is in the tree, or the pool has a cause to end. Main thread only. */
    public void start() throws InterruptedException {
        bootstrap.run();
        up = true;
    }

    /** Main thread only. */
    public void stop() throws InterruptedException {
        stopped = true;
        bootstrap.dismiss(() -> RangeSet.of(present).toBits());
        service.stop();
    }

    /** Whether a job would start the very same daemons as the pool has. */
    public static boolean canServe(ClusterSpec spec, ClusterSpec job) {
        var hosts = new HashSet<Host>();
        spec.nodes().forEach(node -> hosts.add(keyOf(node.host())));
        return job.allHosts().stream().allMatch(each -> hosts.contains(keyOf(each.host())))
                && job.launcher() == spec.launcher()
                && job.launcherProgram().equals(spec.launcherProgram())
                && job.networkInterface().equals(spec.networkInterface());
    }

    /** The names of those of the nodes, all of them the pool's, that have gone. */
    public List<String> lostAmong(List<Placement.Node> nodes) {
        return nodes.stream()
                .filter(node -> !present.contains(members.get(keyOf(node.host()))))
                .map(node -> node.host().name())
                .toList();
    }

    /** For a job that it {@link #canServe}. */
    public JobTree openTree(JobSpec jobSpec, JobContext context) throws IOException, UsageException {
        ClusterSpec cluster = JobTree.clusterOf(jobSpec, context.caller());
        PortRange own = jobSpec.settings().ports();
        RootService root = roots.start(JobTree.settingsOf(
                cluster, own.isAny() ? ports : own, jobSpec.settings().encryption()));
        root.loop().post(Workers.passGuardOn());
        // The daemons know the rest of the job's secret.
        String nonce = root.secret().substring(service.secret().length());
        return new JobTree(root, (job, jobsMember, onEnded) -> {
            Host host = cluster.hostOf(jobsMember);
            int member = requireNonNull(members.get(keyOf(host)));
            var order = new Order.JoinJob(
                    root.address().getPort(),
                    nonce,
                    cluster.dialPatience(),
                    spec.isForked(host, context.caller().host()));
            root.expectMember();
            daemons.ask(
                    RangeSet.only(member),
                    order,
                    Duration.ZERO,
                    answers -> job.mailbox()
                            .post(() -> onEnded.accept(answers.getOrDefault(member, "the pool has lost it"))));
        });
    }

    private static Host keyOf(Host host) {
        return new Host(host.key(), host.user());
    }

    private void onReport(DaemonEvent report) {
        if (report instanceof DaemonEvent.Failed failed && !up) {
            control.termination().fail(failed.cause());
        } else {
            bootstrap.onReport(report);
        }
    }

    private void onGone(int member, String reason) {
        if (!up) {
            String host = spec.hostOf(member).name();
            control.termination().fail(Termination.FAILURE, "lost " + host + ": " + reason);
            return;
        }
        // The tree takes each member once, so the new daemon is a new member.
        Host host = spec.hostOf(member);
        spec.added().add(host);
        int successor = spec.allHosts().size() + ++replacements;
        members.put(keyOf(host), successor);
        replace(successor, FIRST_PAUSE);
    }

    /** Tries for as long as the pool runs, and ever more seldom. */
    private void replace(int member, Duration pause) {
        control.mailbox().after(pause, () -> {
            if (stopped
                    || control.termination().hasCause()
                    || bootstrap.joined().get(member)) {
                return;
            }
            var failed = new AtomicBoolean();
            bootstrap.startLate(member, why -> {
                if (!failed.getAndSet(true)) {
                    replace(member, Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE)));
                }
            });
        });
    }

    /** On the agent's thread. */
    private final class Reports implements TreeRoot.Listener {
        @Override
        public void onMessage(int member, byte[] payload) {
            DaemonEvent report = DaemonEventCodec.decode(payload);
            control.mailbox().post(() -> onReport(report));
        }

        @Override
        public void onMemberAttached(int member) {
            present.add(member);
            control.mailbox().post(() -> bootstrap.onAttached(member));
        }

        @Override
        public void onMemberGone(int member, String reason) {
            present.remove(member);
            control.mailbox().post(() -> onGone(member, reason));
        }
    }
}
