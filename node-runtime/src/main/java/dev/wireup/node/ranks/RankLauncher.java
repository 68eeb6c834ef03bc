package dev.wireup.node.ranks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.wireup.node.context.Caller;
import dev.wireup.node.output.Capture;
import dev.wireup.node.output.StreamRoute;
import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.UnixSockets;
import dev.wireup.node.process.RankCommand;
import dev.wireup.node.process.RankStarter;
import dev.wireup.stepd.TaskSetup;
import dev.wireup.stepd.program.Linkage;
import dev.wireup.stepd.watch.Recording;
import dev.wireup.supervisor.binding.Binder;
import dev.wireup.supervisor.spec.LaunchSpec;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Works out what each rank starts with, and starts it. */
final class RankLauncher {
    /** One digit, so that dash can redirect to it, and clear of the numbers that scripts like to take. */
    private static final int PMI_DESCRIPTOR = 8;

    /** Pipes and sockets on their way to a rank, and files that the JVM opens for a moment. */
    private static final int SPARE_DESCRIPTORS = 8;

    private final JoinedStep share;
    private final List<List<StreamRoute>> routes;

    private final LaunchSpec launch;
    private final List<Integer> appnums;
    private final Caller caller;
    private final Capture capture;
    private final RankStarter starter;
    private final Binder binder;
    private final Recording.Hold hold;
    private final RankEnvironment environments;

    RankLauncher(JoinedStep share, NodeShare ordered, Machine machine, RankStarter starter, Binder binder)
            throws IOException {
        this.share = share;
        routes = ordered.routes();
        this.starter = starter;
        caller = machine.caller();
        capture = machine.capture();
        launch = share.launch();
        hold = ordered.isFirst() ? launch.options().recording().hold() : Recording.Hold.NOWHERE;
        appnums = launch.appnumsOf(share.ranks());
        this.binder = binder;
        environments = new RankEnvironment(share, caller);
        requireDescriptors(machine.context().descriptorLimit());
    }

    JoinedStep share() {
        return share;
    }

    /** Returns the pid. See {@link RankStarter#start(RankCommand, int, boolean, Recording.Hold)}. */
    int start(int local, int lifeline) throws IOException {
        TaskSetup task = share.node().stepdTask(local);
        LaunchSpec.Program program = programOf(local);
        var descriptors = new HashMap<Integer, Integer>();
        Set<Integer> inherited = caller.descriptorsNamedIn(program.arguments());
        var streams = new HashMap<Integer, Integer>();
        int agent = -1;
        try {
            boolean onTerminal = capture.connect(routes.get(local), stdoutOf(local), streams);
            Map<String, String> environment =
                    environments.of(local, binder.numberOnMachine(local), program, onTerminal);
            binder.addGpus(local, environment);
            descriptors.putAll(streams);
            if (launch.stdinRanks().contains(task.rank())) {
                descriptors.put(0, caller.streams().stdinOf(task.rank()));
            }
            if (!share.socket().isEmpty()) {
                int number = PMI_DESCRIPTOR;
                while (inherited.contains(number)) {
                    number++;
                }
                // Not task.descriptor(), whose library takes a tenth of a launch to load.
                agent = UnixSockets.connect(share.socket());
                Descriptors.write(agent, ByteBuffer.wrap(task.preamble()));
                descriptors.put(number, agent);
                environment.put("PMI_FD", Integer.toString(number));
            }
            String path = launch.searchPathOf(program);
            List<Integer> cpus = binder.cpusOf(local);
            if (launch.binding().reported()) {
                String line = "wireup: " + share.nameOf(local) + " " + binder.describe(local) + "\n";
                Descriptors.write(requireNonNull(streams.get(2)), ByteBuffer.wrap(line.getBytes(UTF_8)));
            }
            share.pids()
                    .put(
                            local,
                            starter.start(
                                    new RankCommand(
                                            program.arguments(),
                                            environment,
                                            program.directory(),
                                            path,
                                            cpus,
                                            launch.binding().memory(),
                                            descriptors,
                                            inherited),
                                    lifeline,
                                    launch.options().recording().records(),
                                    hold));
            return share.pids().get(local);
        } finally {
            Descriptors.close(agent);
            for (int descriptor : new HashSet<>(streams.values())) {
                Descriptors.close(descriptor);
            }
        }
    }

    /** After a rank has exited: why its program never started, if so. */
    Optional<String> whyNotStarted(int local) {
        LaunchSpec.Program program = programOf(local);
        return starter.whyNot(
                        share.pids().getOrDefault(local, 0), program.arguments().get(0), program.directory())
                .map(why -> share.nameOf(local) + " " + why);
    }

    /** Any program flushes each line to a terminal. Others than Open MPI's may then add colours, or refuse to write. */
    private Capture.Stdout stdoutOf(int local) {
        return switch (launch.options().buffering()) {
            case AUTO ->
                mayBeOpenMpiItself(share.linkages().get(appnums.get(local)))
                        ? Capture.Stdout.TERMINAL_IF_POSSIBLE
                        : Capture.Stdout.LIKE_OURS;
            case NONE -> Capture.Stdout.LIKE_OURS;
            case LINE -> Capture.Stdout.TERMINAL;
            case FULL -> Capture.Stdout.PIPE;
        };
    }

    private boolean mayBeOpenMpiItself(@Nullable Linkage linkage) {
        return linkage == Linkage.OPEN_MPI
                || (linkage == Linkage.PYTHON && launch.options().protocol() != LaunchSpec.Protocol.PMI);
    }

    private LaunchSpec.Program programOf(int local) {
        return launch.programs().get(appnums.get(local));
    }

    /** Better refused now than half started. */
    private void requireDescriptors(long limit) throws IOException {
        int open = requireNonNull(new File("/proc/self/fd").list()).length;
        int needed = open + SPARE_DESCRIPTORS + appnums.size();
        for (List<StreamRoute> ofRank : routes) {
            needed += ofRank.size();
        }
        if (needed > limit) {
            throw new IOException(appnums.size() + " ranks need " + needed + " open files, but the hard limit is "
                    + limit + " (ulimit -Hn)");
        }
    }
}
