package dev.wireup.stepd;

import dev.wireup.agent.NodeAgent;
import dev.wireup.agent.node.LocalRank;
import dev.wireup.agent.socket.PortRankListener;
import dev.wireup.agent.socket.RankListener;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.SpawnContext;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.pmix.node.StepFacts;
import dev.wireup.stepd.files.AbandonedSharedMemory;
import dev.wireup.stepd.program.KernelRankProcesses;
import dev.wireup.stepd.program.OpenMpiVariables;
import dev.wireup.stepd.watch.StepMonitoring;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.service.MemberService;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;

/** A step on one node. Any thread may call it. */
public final class NodeStep implements AutoCloseable {
    private final NodeSpec spec;
    private final NodeAgent agent;
    private final StepIdentity step;
    private final List<LocalRank> ranks = new ArrayList<>();
    private final List<TaskSetup> tasks = new ArrayList<>();
    private final Runnable unwatch;
    private final Runnable onClosed;
    private final CompletableFuture<Boolean> ready = new CompletableFuture<>();
    private final PmixOffer pmix;
    private final BitSet exited = new BitSet();
    private final long startMillis = System.currentTimeMillis();

    /** Returns once the node has joined. */
    NodeStep(
            StepIdentity step,
            MemberService service,
            NodeSpec spec,
            NodeHost embedder,
            NodePmix.Servers servers,
            Runnable onClosed)
            throws IOException {
        this.step = step;
        this.spec = spec;
        this.onClosed = onClosed;
        EventLoop loop = service.loop();
        RankListener listener = RankListeners.open(spec);
        SocketAddress address = listener.listener().getLocalAddress();
        for (int local = 0; local < spec.ranks().size(); local++) {
            ranks.add(new LocalRank(spec.ranks().get(local), spec.appnums().get(local)));
        }
        if (!spec.pmix().offered()) {
            ready.complete(true);
        }
        Consumer<Failure> onFailure = EmbedderCalls.guarded(failure -> {
            ready.complete(false);
            embedder.stepFailed(failure);
        });
        var node = new NodeAgent.Node(spec.name(), ranks, listener, new KernelRankProcesses(), onFailure);
        agent = NodeAgent.start(step, service, node);
        for (int local = 0; local < ranks.size(); local++) {
            tasks.add(new TaskSetup(ranks.get(local).rank(), variablesOf(local, listener), address));
        }
        StepMonitoring monitoring = servers.embedding().monitoring().orElse(null);
        unwatch = monitoring == null ? () -> {} : monitoring.watchNode(service, step.id(), spec.name(), agent, ranks);
        StepFacts facts = servers.embedding().facts(step.size());
        if (!facts.pmiKeys().isEmpty()) {
            loop.post(() -> facts.pmiKeys().forEach(agent.core()::setAttribute));
        }
        loop.post(() ->
                agent.core().setTopology(answer -> facts.topology().ask(path -> loop.post(() -> answer.accept(path)))));
        SpawnContext spawnContext = agent.core().pmix().spawnContext();
        if (!facts.programs().isEmpty()) {
            Map<String, String> jobKey =
                    Map.of("I_MPI_HYDRA_UUID", uuidOf(EmbedderCalls.jobOf(step.name(), spawnContext)));
            for (TaskSetup task : tasks) {
                task.add(jobKey);
            }
        }
        int universeSize = spawnContext.universeSize();
        for (int local = 0;
                local < ranks.size() && (facts.announced() || spec.pmix().offered());
                local++) {
            tasks.get(local).add(OpenMpiVariables.ofRank(ranks, local, step.size(), universeSize, facts));
        }
        pmix = new PmixOffer(step, spec, agent, loop, ranks, tasks, ready);
        pmix.begin(service, servers, embedder, facts);
    }

    /** Intel MPI passes it to the PSM providers, which let processes talk that have the same. */
    private static String uuidOf(String job) {
        long bits = job.hashCode();
        return new UUID(bits << Integer.SIZE, bits).toString();
    }

    private Map<String, String> variablesOf(int local, RankListener rankListener) {
        int rank = spec.ranks().get(local);
        var variables = new LinkedHashMap<String, String>();
        variables.put("PMI_RANK", Integer.toString(rank));
        variables.put("PMI_SIZE", Integer.toString(step.size()));
        variables.put("PMI_JOBID", step.name());
        variables.put("MPI_LOCALRANKID", Integer.toString(local));
        variables.put("MPI_LOCALNRANKS", Integer.toString(spec.ranks().size()));
        if (agent.isSpawned()) {
            variables.put("PMI_SPAWNED", "1");
        }
        if (rankListener instanceof PortRankListener port) {
            variables.put("PMI_PORT", port.address());
            variables.put("PMI_ID", Integer.toString(port.idOf(rank)));
        }
        return variables;
    }

    /**
     * Completes when {@link #stepdTask} no longer waits: at once without PMIx, and with it when every node has joined.
     * With false, the step has failed or the node was closed first, and no task should be started. An action that
     * depends on it may run on the agent's thread, and must not block.
     */
    public CompletionStage<Boolean> ready() {
        return ready.minimalCompletionStage();
    }

    /**
     * What a task needs before it starts, once the node is {@link #ready}. The same local rank gives the same object.
     */
    public TaskSetup stepdTask(int localRank) {
        ready.join();
        return tasks.get(localRank);
    }

    /** Reports that a task's process runs. An embedder that leaves this out only delays {@link StepStage#LAUNCHED}. */
    public void taskStarted(int localRank, long pid) {
        Objects.checkIndex(localRank, tasks.size());
        agent.taskStarted(localRank, pid);
    }

    /**
     * Reports that a task has ended. Its last requests are served, and its socket, and no other, is closed. For the
     * node's last task this waits up to five seconds until the root has heard, so that the embedder may then end at
     * once. A second report for the same task is ignored.
     */
    public void taskExited(int localRank, ExitStatus status) {
        tasks.get(localRank).closeDescriptor();
        synchronized (exited) {
            if (exited.get(localRank)) {
                return;
            }
            exited.set(localRank);
            agent.taskExited(localRank, status.exit());
            if (exited.cardinality() < tasks.size()) {
                return;
            }
        }
        agent.awaitDismissal();
    }

    /**
     * Stops serving, and removes the node's sockets and the shared memory of tasks that were killed. Call it when the
     * tasks have ended: one that has not fails the step. A node beside its root shares the root's thread; any other
     * has its own, which is joined. Harmless twice.
     */
    @Override
    public void close() {
        ready.complete(false);
        pmix.close();
        if (agent.stop()) {
            AbandonedSharedMemory.removeSince(startMillis);
        }
        tasks.forEach(TaskSetup::closeDescriptor);
        unwatch.run();
        onClosed.run();
    }

    NodeSpec spec() {
        return spec;
    }
}
