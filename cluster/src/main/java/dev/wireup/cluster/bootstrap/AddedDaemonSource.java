package dev.wireup.cluster.bootstrap;

import dev.wireup.cluster.orders.DaemonChannel;
import dev.wireup.cluster.start.DaemonCommands;
import dev.wireup.cluster.start.DaemonJoinInfo;
import dev.wireup.cluster.start.LaunchProcesses;
import dev.wireup.node.context.Caller;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.process.JobControl;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.SharedSecret;
import dev.wireup.tree.PortRange;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Starts the daemon of each host that is added later. The job may have had no daemons so far, or only a pool's. */
final class AddedDaemonSource implements DaemonSource {
    private final RootService service;
    private final PortRange ports;
    private final JobContext context;
    private final JobControl control;
    private final DaemonChannel daemons;
    private final Consumer<List<String>> onCommand;
    private final boolean forPool;
    private final List<Entrance> entrances = new ArrayList<>();
    private @Nullable LaunchProcesses processes;

    /** Where the root listens, and for which secret. */
    private record Entrance(InetSocketAddress address, String secret) {}

    AddedDaemonSource(
            RootService service,
            PortRange ports,
            JobContext context,
            JobControl control,
            DaemonChannel daemons,
            Consumer<List<String>> onCommand,
            boolean forPool) {
        this.forPool = forPool;
        this.service = service;
        this.ports = ports;
        this.context = context;
        this.control = control;
        this.daemons = daemons;
        this.onCommand = onCommand;
        if (service.address().getPort() != 0) {
            entrances.add(new Entrance(service.address(), service.secret()));
        }
    }

    @Override
    public void start(DaemonBootstrap job, int member, Consumer<String> onEnded) {
        Host host = job.spec().hostOf(member);
        daemons.include(member);
        service.expectMember();
        service.loop().post(() -> service.tree().expect(member, host.name()));
        try {
            ClusterSpec cluster = job.spec().forAdded(host);
            if (cluster.launcher() != ClusterSpec.Launcher.MANUAL) {
                launch(job, cluster, member, onEnded);
            }
        } catch (IOException | UsageException e) {
            onEnded.accept(String.valueOf(e.getMessage()));
        }
    }

    @Override
    public String lastWordsOf(int member) {
        return processes == null ? "" : processes.lastWordsOf(member);
    }

    /** Comes before any source's {@link #stop}, which kills every child that is left. */
    void awaitEnds(DaemonBootstrap job, BitSet quit) throws InterruptedException {
        job.awaitQuit(() -> processes == null || !processes.isAnyRunning(quit::get));
    }

    @Override
    public void stop(DaemonBootstrap job, BitSet quit) throws InterruptedException {
        if (processes != null) {
            processes.endAll(member -> !job.joined().get(member));
            processes.close();
        }
    }

    private void launch(DaemonBootstrap job, ClusterSpec cluster, int member, Consumer<String> onEnded)
            throws IOException, UsageException {
        Caller caller = context.caller();
        Entrance entrance = entranceFor(cluster, cluster.isForked(cluster.hostOf(member), caller.host()));
        var joinInfo = new DaemonJoinInfo(
                entrance.secret(),
                DaemonJoinInfo.NAMED_BY_BATCH_SYSTEM,
                Interfaces.addressesOf(entrance.address()),
                cluster.dialPatience());
        processes = processes == null ? new LaunchProcesses(caller, control.mailbox(), control.children()) : processes;
        processes.onEachCommand(onCommand);
        new SshOrForkDaemonSource(
                        new DaemonCommands(cluster, caller, forPool),
                        joinInfo,
                        processes,
                        context.scratch().path(),
                        daemons::send)
                .start(job, member, onEnded);
    }

    /** The root listens no more widely than its daemons need, so one from further away may need another socket. */
    private Entrance entranceFor(ClusterSpec cluster, boolean forked) throws IOException, UsageException {
        String key = cluster.secret().map(SharedSecret::key).orElse("");
        boolean anyWillDo = forked || !cluster.networkInterface().isEmpty();
        for (Entrance known : entrances) {
            if (known.secret().startsWith(key)
                    && (anyWillDo || known.address().getAddress().isAnyLocalAddress())) {
                return known;
            }
        }
        String secret = JobTree.newSecret(cluster);
        var opened = new Entrance(service.listenToo(JobTree.addressFor(cluster, forked), secret, ports), secret);
        entrances.add(opened);
        return opened;
    }
}
