package dev.wireup.cluster.bootstrap;

import dev.wireup.cluster.orders.DaemonChannel;
import dev.wireup.cluster.start.DaemonCommands;
import dev.wireup.cluster.start.DaemonJoinInfo;
import dev.wireup.cluster.start.LaunchProcesses;
import dev.wireup.node.context.Caller;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.process.JobControl;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.spec.SharedSecret;
import dev.wireup.tree.Encryption;
import dev.wireup.tree.PortRange;
import dev.wireup.tree.link.Entropy;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.root.TreeSettings;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The root of a job's tree, and where its daemons come from.
 *
 * @param source null if the launcher is to start them, which it can only once the job has a main thread
 * @param survey what has started the daemons already, or null
 */
public record JobTree(
        RootService service,
        @Nullable DaemonSource source,
        @Nullable Survey survey) {
    private static final int SECRET_BYTES = 32;

    public JobTree(RootService service, @Nullable DaemonSource source) {
        this(service, source, null);
    }

    /** Opens a job's tree. A pool has its own way. */
    public interface Opener {
        JobTree open(JobSpec spec, JobContext context) throws IOException, UsageException, InterruptedException;
    }

    /** For a job that is in no pool. */
    public static JobTree open(JobSpec spec, JobContext context)
            throws IOException, UsageException, InterruptedException {
        ClusterSpec cluster = clusterOf(spec, context.caller());
        PortRange ports = spec.settings().ports();
        Encryption encryption = spec.settings().encryption();
        if (cluster.listen().isEmpty()) {
            return new JobTree(
                    startRoot(cluster, ports, encryption, context.caller().host()), null);
        }
        InetSocketAddress address = cluster.listen().get().resolveToListen(cluster.joinTimeout());
        RootService root = RootService.start(
                address, cluster.secret().orElseThrow().key(), settingsOf(cluster, ports, encryption));
        return new JobTree(
                root,
                new ManualDaemonSource(
                        come -> root.loop().post(() -> come.accept(root.tree().stopWaiting()))));
    }

    /** For a job that has begun on this machine alone, whose only daemons are those of hosts that spawns add. */
    public static JobTree withoutDaemons(RootService service) {
        return new JobTree(service, (job, member, onEnded) -> onEnded.accept("its ranks need no daemon"));
    }

    /** The line to the daemons of so many hosts. */
    public DaemonChannel line(int count, TreeRoot.Listener listener) throws IOException {
        return survey == null
                ? new DaemonChannel(service, count, listener)
                : survey.daemons().handTo(listener);
    }

    /** Starts nothing yet. The ports are for hosts that are added later, which may need the root to listen anew. */
    public DaemonBootstrap bootstrap(
            DaemonCommands commands,
            PortRange ports,
            JobContext context,
            DaemonChannel daemons,
            JobControl control,
            Consumer<List<String>> onCommand)
            throws IOException {
        ClusterSpec cluster = commands.cluster();
        DaemonSource chosen = source;
        if (survey != null) {
            survey.tellCommandsTo(onCommand);
        }
        if (chosen == null) {
            var joinInfo = new DaemonJoinInfo(
                    service.secret(),
                    DaemonJoinInfo.NAMED_BY_BATCH_SYSTEM,
                    Interfaces.addressesOf(service.address()),
                    cluster.dialPatience());
            var processes = new LaunchProcesses(context.caller(), control.mailbox(), control.children());
            context.cleanup().atEnd(processes::close);
            processes.onEachCommand(onCommand);
            chosen = DaemonSource.launched(
                    commands, joinInfo, processes, context.scratch().path(), daemons::send);
        }
        var bootstrap =
                new DaemonBootstrap(cluster, chosen, control.mailbox(), control.termination(), daemons::sendToAll);
        bootstrap.allowGrowth(
                new AddedDaemonSource(service, ports, context, control, daemons, onCommand, commands.forPool()));
        return bootstrap;
    }

    /** Refuses a job that cannot run behind daemons. */
    static ClusterSpec clusterOf(JobSpec spec, Caller caller) throws UsageException {
        for (LaunchSpec.Program program : spec.launch().programs()) {
            for (int descriptor : caller.descriptorsNamedIn(program.arguments())) {
                throw new UsageException("/dev/fd/" + descriptor + " cannot reach another host; use a file or stdin");
            }
        }
        return spec.cluster();
    }

    /**
     * For daemons that we start. It listens where they can reach it, and no more widely. A secret from a file is only
     * the start of the tree's, which is new each time.
     */
    static RootService startRoot(ClusterSpec cluster, PortRange ports, Encryption encryption, String ownName)
            throws IOException, UsageException {
        boolean allForked = cluster.allHosts().stream().allMatch(each -> cluster.isForked(each.host(), ownName));
        return RootService.start(
                new InetSocketAddress(addressFor(cluster, allForked), 0),
                newSecret(cluster),
                settingsOf(cluster, ports, encryption));
    }

    static InetAddress addressFor(ClusterSpec cluster, boolean allForked) throws IOException, UsageException {
        if (!cluster.networkInterface().isEmpty()) {
            return Interfaces.named(cluster.networkInterface());
        }
        return allForked ? InetAddress.getLoopbackAddress() : new InetSocketAddress(0).getAddress();
    }

    static String newSecret(ClusterSpec cluster) {
        return cluster.secret().map(SharedSecret::key).orElse("") + Entropy.hex(SECRET_BYTES);
    }

    static TreeSettings settingsOf(ClusterSpec cluster, PortRange ports, Encryption encryption) {
        List<String> names =
                cluster.allHosts().stream().map(each -> each.host().name()).toList();
        return new TreeSettings(
                cluster.shape(), cluster.nodeTimeout(), names, cluster.nodes().size(), ports, encryption);
    }
}
