package dev.wireup.node.ranks;

import dev.wireup.node.context.Scratch;
import dev.wireup.node.process.JobControl;
import dev.wireup.node.process.PmixServers;
import dev.wireup.pmix.library.ChildServer;
import dev.wireup.pmix.node.PmixSettings;
import dev.wireup.pmix.node.StepFacts;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.NodeHost;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.NodeStep;
import dev.wireup.stepd.StepFailure;
import dev.wireup.stepd.embedding.Embeddings;
import dev.wireup.stepd.program.Linkage;
import dev.wireup.stepd.program.OpenMpiVariables;
import dev.wireup.stepd.watch.StepMonitoring;
import dev.wireup.supervisor.protocol.ProtocolChoice;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Joins this machine to each step, through the same hooks that any embedder calls. Main thread only. */
final class StepJoiner implements Embeddings.PmixSource {
    private final Machine machine;
    private final JobControl control;
    private final Scratch scratch;
    private final StepMonitoring monitoring;
    private final TopologyFile topology;
    private MpiPlugin plugin;
    private @Nullable String folder;
    private volatile @Nullable ChildServer ownServer;
    private PmixServers.@Nullable Server poolsServer;
    /** Of the step that is being joined. */
    private StepFacts facts = StepFacts.NONE;

    private List<String> libraries = List.of();

    StepJoiner(Machine machine, JobControl control) {
        this.machine = machine;
        this.control = control;
        scratch = machine.context().scratch();
        monitoring = new StepMonitoring(machine.launch().options()::recording, null);
        plugin = new MpiPlugin(Embeddings.at(machine.tree(), this, monitoring));
        topology = new TopologyFile(machine.launch().environment(), scratch);
        machine.context().cleanup().atEnd(() -> releasePmixServer(false));
        machine.context().cleanup().atEnd(topology::close);
    }

    StepMonitoring monitoring() {
        return monitoring;
    }

    JoinedStep join(
            String ticket, LaunchSpec launch, RangeSet ranks, Programs programs, Map<Integer, List<Integer>> cpusByRank)
            throws IOException {
        Map<Integer, Linkage> linkages = programs.linkages();
        libraries = programs.pmixLibraries();
        var described = new ArrayList<StepFacts.Program>();
        for (LaunchSpec.Program program : launch.programs()) {
            described.add(new StepFacts.Program(
                    program.ranks(),
                    program.arguments(),
                    program.directoryFrom(machine.caller().shell().directory()),
                    program.pset()));
        }
        String kinds = launch.programs().get(0).assigned().get(LaunchSpec.MEMORY_KINDS_VARIABLE);
        Map<String, String> keys = kinds == null ? Map.of() : Map.of("PMI_mpi_memory_alloc_kinds", kinds);
        facts = new StepFacts(
                described,
                cpusByRank,
                !linkages.containsValue(Linkage.MPICH),
                keys,
                steersHwloc(launch) ? StepFacts.TopologySource.NONE : topology);
        var list = new ArrayList<Integer>();
        for (int rank = ranks.lowest(); rank >= 0; rank = ranks.after(rank)) {
            list.add(rank);
        }
        NodeSpec spec = ProtocolChoice.apply(
                NodeSpec.of(machine.name(), list).withAppnums(launch.appnumsOf(ranks)), launch, linkages);
        // Where PMI is withheld, the port is there so that a rank which speaks it is noticed.
        boolean byPort = launch.options().pmiPort() || launch.options().protocol() == LaunchSpec.Protocol.PMIX;
        Scratch.Socket socket = byPort ? null : scratch.listen();
        Runnable removeSocket = socket == null ? scratch::remove : socket.remove();
        var pids = new HashMap<Integer, Integer>();
        try {
            NodeStep node = plugin.stepdPrefork(
                    ticket,
                    socket == null ? spec.withPmiPort() : spec.withListener(socket.listener()),
                    embedderOf(pids));
            Map<String, String> extra = launch.options().protocol() == LaunchSpec.Protocol.LIBPMI
                    ? libpmiVariables(node.stepdTask(0).variables().getOrDefault("PMI_JOBID", ""), ranks)
                    : Map.of();
            return new JoinedStep(
                    launch,
                    linkages,
                    machine.name(),
                    ranks,
                    node,
                    socket == null ? "" : socket.path(),
                    removeSocket,
                    extra,
                    pids);
        } catch (IOException e) {
            removeSocket.run();
            throw e;
        }
    }

    /** A rank that is given a file would pass over what its variables ask of hwloc. */
    private static boolean steersHwloc(LaunchSpec launch) {
        var names = new ArrayList<>(launch.environment().keySet());
        for (LaunchSpec.Program program : launch.programs()) {
            names.addAll(program.assigned().keySet());
        }
        for (String name : names) {
            if (name.startsWith("HWLOC_")) {
                return true;
            }
        }
        return false;
    }

    /** When the machine's last rank has gone. Clients that died may have harmed the server, so it is not kept then. */
    void releasePmixServer(boolean endedInOrder) {
        Optional.ofNullable(ownServer).ifPresent(ChildServer::kill);
        PmixServers.Server server = poolsServer;
        poolsServer = null;
        if (server != null && endedInOrder) {
            machine.context().pmixServers().keep(server);
        } else if (server != null) {
            machine.context().pmixServers().discard(server);
        }
    }

    /** For a job's next attempt, once every step is closed. */
    void startAfresh() {
        releasePmixServer(false);
        scratch.emptySharedMemory();
        plugin = new MpiPlugin(Embeddings.at(machine.tree(), this, monitoring));
    }

    private NodeHost embedderOf(Map<Integer, Integer> pids) {
        return new NodeHost() {
            /** The supervisor hears it too, and ends the job. */
            @Override
            public void stepFailed(StepFailure failure) {}

            @Override
            public void signalRequested(int localRank, int signal) {
                control.mailbox().post(() -> control.children().signalRank(pids.getOrDefault(localRank, 0), signal));
            }
        };
    }

    @Override
    public StepFacts facts(int size) {
        return facts;
    }

    @Override
    public PmixSettings settings() throws IOException {
        LaunchSpec launch = machine.launch();
        var features = EnumSet.of(PmixSettings.Feature.SPAWN);
        if (launch.options().tools()) {
            features.add(PmixSettings.Feature.TOOLS);
        }
        if (launch.options().protocol() == LaunchSpec.Protocol.PMIX) {
            features.add(PmixSettings.Feature.NO_PMI);
        }
        if (!machine.context().pooled()) {
            return new PmixSettings(folder(), scratch.keepSharedMemory(), libraries, features, this::startOwnServer);
        } else if (poolsServer == null) {
            poolsServer = machine.context().pmixServers().take(List.of(machine.name(), libraries), folder());
        }
        return new PmixSettings(
                poolsServer.folder(), scratch.keepSharedMemory(), libraries, features, poolsServer::child);
    }

    private ChildServer startOwnServer() throws IOException {
        var server = new ChildServer();
        ownServer = server;
        control.mailbox()
                .post(() -> control.children().spare((int) server.process().pid()));
        return server;
    }

    /** What makes Open MPI 4 and Intel MPI load our libpmi.so. */
    private Map<String, String> libpmiVariables(String kvsName, RangeSet localRanks) throws IOException {
        String library = machine.caller().product() + "/lib/libpmi.so";
        // Open MPI takes 32 bits of this, of which bit 15 must be clear.
        int id = kvsName.hashCode() & 0x7FFF7FFF;
        var variables = new HashMap<>(Map.of(
                "FLUX_JOB_ID", Integer.toString(id),
                "FLUX_PMI_LIBRARY_PATH", library,
                "I_MPI_PMI_LIBRARY", library,
                "WIREUP_CLIQUE", localRanks.toString(),
                "OMPI_MCA_orte_tmpdir_base", folder(),
                "OMPI_MCA_btl_vader_backing_directory", scratch.keepSharedMemory()));
        variables.putAll(OpenMpiVariables.LINE_BUFFERING);
        return variables;
    }

    private synchronized String folder() throws IOException {
        folder = folder == null ? scratch.keepFolder() : folder;
        return folder;
    }
}
