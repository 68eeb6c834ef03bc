package dev.wireup.cluster.bootstrap;

import dev.wireup.cluster.orders.DaemonChannel;
import dev.wireup.node.context.Caller;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.process.JobControl;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.spec.SharedSecret;
import dev.wireup.tree.link.Entropy;
import dev.wireup.tree.root.TreeSettings;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The root of a job's tree, and where its daemons come from. */
public record JobTree(RootService service, @Nullable DaemonSource source) {
    private static final int SECRET_BYTES = 32;

    /** Opens a job's tree. A pool has its own way. */
    public interface Opener {
        JobTree open(JobSpec spec, JobContext context) throws IOException, UsageException, InterruptedException;
    }

    /** For a job that is in no pool. */
    public static JobTree open(JobSpec spec, JobContext context)
            throws IOException, UsageException, InterruptedException {
        return open(spec, context.caller(), null);
    }

    public static JobTree open(JobSpec spec, Caller caller, @Nullable DaemonSource pools)
            throws IOException, UsageException, InterruptedException {
        for (LaunchSpec.Program program : spec.launch().programs()) {
            for (int descriptor : caller.descriptorsNamedIn(program.arguments())) {
                throw new UsageException("/dev/fd/" + descriptor + " cannot reach another host; use a file or stdin");
            }
        }
        ClusterSpec cluster = spec.cluster();
        DaemonSource source = cluster.listen().isPresent()
                ? new ManualDaemonSource(
                        cluster.listen().get(), cluster.secret().orElseThrow(), cluster.joinTimeout())
                : pools;
        return new JobTree(
                source == null ? startSite(cluster, caller.host()) : source.startSite(settingsOf(cluster)), source);
    }

    /** Starts nothing yet. */
    public DaemonBootstrap bootstrap(ClusterSpec cluster, JobContext context, DaemonChannel daemons, JobControl control)
            throws IOException {
        return new DaemonBootstrap(cluster, context, service, daemons, control, source);
    }

    /** For daemons that we start. A secret from a file is only the start of the tree's, which is new each time. */
    static RootService startSite(ClusterSpec cluster, String ownName) throws IOException, UsageException {
        String secret = cluster.secret().map(SharedSecret::key).orElse("") + Entropy.hex(SECRET_BYTES);
        return RootService.start(new InetSocketAddress(addressFor(cluster, ownName), 0), secret, settingsOf(cluster));
    }

    /** Where the daemons can reach the root, and no more widely. */
    private static InetAddress addressFor(ClusterSpec cluster, String ownName) throws IOException, UsageException {
        if (!cluster.networkInterface().isEmpty()) {
            return Interfaces.named(cluster.networkInterface());
        }
        boolean allHere = cluster.seats().stream().allMatch(seat -> cluster.isForked(seat.host(), ownName));
        return allHere ? InetAddress.getLoopbackAddress() : new InetSocketAddress(0).getAddress();
    }

    private static TreeSettings settingsOf(ClusterSpec cluster) {
        List<String> names =
                cluster.seats().stream().map(seat -> seat.host().name()).toList();
        return new TreeSettings(
                cluster.shape(), cluster.nodeTimeout(), names, cluster.nodes().size());
    }
}
