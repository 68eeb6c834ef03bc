package dev.wireup.stepd;

import dev.wireup.agent.RootAgent;
import dev.wireup.agent.Ticket;
import dev.wireup.stepd.embedding.Embedding;
import dev.wireup.stepd.watch.StepMonitoring;
import dev.wireup.tree.io.Waits;
import dev.wireup.tree.service.MemberService;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Starts the two sides of a step. One instance serves any number of steps, from any threads.
 *
 * <pre>{@code
 * ClientStep client = plugin.clientPrelaunch(StepSpec.ofSize(4), clientHost); // where the step is asked for
 * NodeStep node = plugin.stepdPrefork(client.ticket(), nodeSpec, nodeHost);   // once on each node
 * TaskSetup task = node.stepdTask(localRank);                                 // before starting each task
 * node.taskExited(localRank, status);                                         // after reaping each
 * node.close();
 * StepOutcome outcome = client.fini(timeout);
 * }</pre>
 */
public final class MpiPlugin {

    private final Embedding embedding;
    private final NodePmix.Servers pmixServers;
    private final Map<String, RootService> roots = new ConcurrentHashMap<>();
    private final Map<List<String>, CompletableFuture<NodeStep>> nodes = new ConcurrentHashMap<>();

    /** Holds no thread or socket until a step starts, and none after the last has ended. */
    public MpiPlugin() {
        this(new Embedding());
    }

    /** For Wireup's own modules. It is no part of the public API, and may change in any release. */
    public MpiPlugin(Embedding embedding) {
        this.embedding = embedding;
        pmixServers = new NodePmix.Servers(new ConcurrentHashMap<>(), embedding);
    }

    /** Starts a new step's root, and returns once nodes can join it. */
    public ClientStep clientPrelaunch(StepSpec spec, ClientHost host) throws IOException {
        SharedStepRoot sharedRoot = spec.sharedRoot();
        sharedRoot = sharedRoot == null
                ? new SharedStepRoot(embedding.root(spec.address(), spec.tree()), embedding.names(), spec.rules(), host)
                : sharedRoot;
        Runnable release = sharedRoot.hold();
        try {
            var calls = new EmbedderCalls(host, spec, sharedRoot);
            var step = new RootAgent.Step(spec.size(), spec.rules(), spec.spawnContext(), sharedRoot.steps(), calls);
            RootAgent root = RootAgent.start(sharedRoot.service(), step);
            String ticket = root.ticket().encode();
            roots.put(ticket, sharedRoot.service());
            StepMonitoring monitoring = embedding.monitoring().orElse(null);
            Runnable unwatch = monitoring == null ? () -> {} : monitoring.watchStep(root);
            return new ClientStep(root, () -> {
                roots.remove(ticket);
                closeNodesOf(ticket);
                unwatch.run();
                root.close();
                release.run();
            });
        } catch (IOException | RuntimeException e) {
            release.run();
            throw e;
        }
    }

    /**
     * Joins a node to a step, and returns once its tasks can be served. While that node runs, the same ticket and node
     * name return it again.
     *
     * @param ticket from {@link ClientStep#ticket}, in this process or another
     * @throws IOException if the root cannot be reached or refuses the node's ranks
     * @throws IllegalArgumentException if the ticket cannot be read, or the name has joined in another way
     */
    public NodeStep stepdPrefork(String ticket, NodeSpec spec, NodeHost host) throws IOException {
        Ticket parsed = Ticket.parse(ticket);
        List<String> key = List.of(parsed.encode(), spec.name());
        var started = new CompletableFuture<NodeStep>();
        CompletableFuture<NodeStep> earlier = nodes.putIfAbsent(key, started);
        if (earlier != null) {
            return sameNode(Waits.result(earlier, Duration.ofMinutes(2), spec.name()), spec);
        }
        try {
            NodeStep node = startNode(parsed, spec, host, () -> nodes.remove(key, started));
            started.complete(node);
            return node;
        } catch (IOException | RuntimeException e) {
            nodes.remove(key, started);
            started.completeExceptionally(e);
            throw e;
        }
    }

    private NodeStep startNode(Ticket ticket, NodeSpec spec, NodeHost host, Runnable onClosed) throws IOException {
        Embedding.Lease<MemberService> tree = embedding.member(
                spec.name(), spec.rootAddress(ticket.root()), ticket.secret(), roots.get(ticket.encode()));
        try {
            return new NodeStep(ticket.step(), tree.service(), spec, host, pmixServers, () -> {
                tree.release().run();
                onClosed.run();
            });
        } catch (IOException | RuntimeException e) {
            tree.release().run();
            throw e;
        }
    }

    private static NodeStep sameNode(NodeStep node, NodeSpec spec) {
        if (!node.spec().ranks().equals(spec.ranks()) || node.spec().listener() != spec.listener()) {
            throw new IllegalArgumentException(
                    spec.name() + " has already joined this step with other ranks or another listener");
        }
        return node;
    }

    private void closeNodesOf(String ticket) {
        nodes.forEach((key, node) -> {
            if (key.get(0).equals(ticket) && node.isDone() && !node.isCompletedExceptionally()) {
                node.join().close();
            }
        });
    }
}
