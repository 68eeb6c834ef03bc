package dev.wireup.cluster.bootstrap;

import dev.wireup.cluster.orders.Order;
import dev.wireup.cluster.start.DaemonCommands;
import dev.wireup.cluster.start.DaemonJoinInfo;
import dev.wireup.cluster.start.DaemonProcesses;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.tree.Shape;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * A process for each daemon. Over ssh each is started by its parent in the tree, once that is in the tree itself. A
 * batch system's stand-in for ssh runs here, since only the job's first host is sure to have what it needs.
 */
final class SshOrForkDaemonSource implements DaemonSource {
    /** For each starter. An sshd that several names lead to refuses more than ten logins at once. */
    private static final int STARTS_AT_ONCE = 8;

    private static final int BATCH_STARTS_AT_ONCE = 128;

    private final DaemonCommands commands;
    private final DaemonJoinInfo joinInfo;
    private final DaemonProcesses processes;
    private final String scratchFolder;
    private final BiConsumer<Integer, Order> send;
    private final Map<Integer, Deque<Integer>> queuedByStarter = new HashMap<>();
    private boolean startsAllHere;

    SshOrForkDaemonSource(
            DaemonCommands commands,
            DaemonJoinInfo joinInfo,
            DaemonProcesses processes,
            String scratchFolder,
            BiConsumer<Integer, Order> send) {
        this.commands = commands;
        this.joinInfo = joinInfo;
        this.processes = processes;
        this.scratchFolder = scratchFolder;
        this.send = send;
    }

    @Override
    public void start(DaemonBootstrap job, int member, Consumer<String> onEnded) {
        Host host = job.spec().hostOf(member);
        var environment = new LinkedHashMap<>(
                isBatchTask(host)
                        ? job.sent().forLaunchBy(commands.cluster().batch())
                        : commands.caller().environment());
        // Our keeper then removes the folder of a daemon on this machine, even if that one's own keeper is killed.
        if (!isBatchTask(host)) {
            environment.put("TMPDIR", scratchFolder);
        }
        if (isInBatchJob()
                || commands.cluster().isForked(host, commands.caller().host())) {
            processes.start(member, commandFor(host), environment, joinInfoOf(host), onEnded);
        } else {
            processes.startRemotely(
                    member, commandFor(host), environment, joinInfoOf(host), job::onCopyProgress, onEnded);
        }
    }

    @Override
    public void startAll(DaemonBootstrap job) {
        // A stand-in for ssh may need any of the caller's variables, so it runs where all of them are.
        startsAllHere = !job.sent().keptBack().isEmpty()
                && !job.spec().launcherProgram().program().equals("ssh");
        for (int member = 1; member <= job.spec().nodes().size(); member++) {
            queuedByStarter
                    .computeIfAbsent(starterOf(member), starter -> new ArrayDeque<>())
                    .add(member);
        }
        startQueued(job, Shape.ROOT, isInBatchJob() ? BATCH_STARTS_AT_ONCE : STARTS_AT_ONCE);
    }

    @Override
    public void onJoined(DaemonBootstrap job, int member) {
        startQueued(job, starterOf(member), 1);
        startQueued(job, member, STARTS_AT_ONCE);
    }

    @Override
    public int starterOf(int member) {
        ClusterSpec spec = commands.cluster();
        String ownName = commands.caller().host();
        // To any other starter, "localhost" would mean its own machine.
        boolean here = spec.hostOf(member).isThisMachine(ownName) || spec.isForked(spec.hostOf(member), ownName);
        // A daemon may die with the one that started it.
        return here || startsAllHere || commands.outliveEachOther() || isInBatchJob()
                ? Shape.ROOT
                : spec.shape().parentOf(member);
    }

    @Override
    public String lastWordsOf(int member) {
        return processes.lastWordsOf(member);
    }

    @Override
    public void stop(DaemonBootstrap job, BitSet quit) throws InterruptedException {
        job.awaitQuit(() -> !processes.isAnyRunning(quit::get));
        processes.endAll(member -> !job.joined().get(member));
    }

    private void startQueued(DaemonBootstrap job, int starter, int most) {
        Deque<Integer> queue = queuedByStarter.get(starter);
        for (int count = 0; count < most && queue != null && !queue.isEmpty() && !job.isEnding(); count++) {
            int member = queue.remove();
            Host host = job.spec().hostOf(member);
            if (starter == Shape.ROOT) {
                job.start(member);
            } else {
                job.expect(member);
                Map<String, String> environment =
                        job.sent().among(commands.caller().environment());
                send.accept(starter, new Order.StartDaemon(member, host.name(), commandFor(host), environment));
            }
        }
    }

    private List<String> commandFor(Host host) {
        return commands.on(List.of(host), commands.daemon(joinInfoOf(host)));
    }

    private DaemonJoinInfo joinInfoOf(Host host) {
        return joinInfo.forHost(host.name(), isBatchTask(host));
    }

    private boolean isBatchTask(Host host) {
        return isInBatchJob()
                && !commands.cluster().isForked(host, commands.caller().host());
    }

    private boolean isInBatchJob() {
        return commands.cluster().launcher() == ClusterSpec.Launcher.BATCH;
    }
}
