package dev.wireup.cluster.bootstrap;

import dev.wireup.cluster.start.DaemonCommands;
import dev.wireup.cluster.start.DaemonJoinInfo;
import dev.wireup.cluster.start.DaemonProcesses;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.Placement;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** One run of the batch system's program starts the first daemons, and another each that a spawn needs. */
record BatchDaemonSource(DaemonCommands commands, DaemonJoinInfo joinInfo, DaemonProcesses processes)
        implements DaemonSource {
    /** The id of that first process. Any other has its member's. */
    private static final int FIRST = 0;

    @Override
    public void start(DaemonBootstrap job, int member, Consumer<String> onEnded) {
        run(job, member, List.of(job.spec().hostOf(member)), onEnded);
    }

    @Override
    public void startAll(DaemonBootstrap job) {
        IntStream.rangeClosed(1, job.spec().nodes().size()).forEach(job::expect);
        run(job, FIRST, job.spec().nodes().stream().map(Placement.Node::host).toList(), why -> {
            poll(job);
            job.failAbsent(why);
        });
    }

    @Override
    public void poll(DaemonBootstrap job) {
        if (!job.absent().isEmpty()) {
            job.spec()
                    .batch()
                    .failedHostIn(processes.printedBy(FIRST))
                    .map(ByteStrings::readable)
                    .ifPresent(host -> job.fail(host, DaemonBootstrap.cannotStart(host, processes.lastWordsOf(FIRST))));
        }
    }

    @Override
    public String lastWordsOf(int member) {
        return processes.lastWordsOf(member > commands.cluster().nodes().size() ? member : FIRST);
    }

    @Override
    public void stop(DaemonBootstrap job, BitSet quit) throws InterruptedException {
        boolean allQuit = quit.nextClearBit(1) > job.spec().nodes().size();
        job.awaitQuit(() -> !processes.isAnyRunning(id -> id == FIRST ? allQuit : quit.get(id)));
        processes.endAll(id -> true);
    }

    private void run(DaemonBootstrap job, int id, List<Host> hosts, Consumer<String> onEnded) {
        Map<String, String> environment =
                job.sent().forLaunchBy(commands.cluster().batch());
        processes.start(id, commands.on(hosts, commands.daemon(joinInfo)), environment, joinInfo, onEnded);
    }
}
