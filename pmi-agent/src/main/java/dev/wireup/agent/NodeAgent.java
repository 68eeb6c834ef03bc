package dev.wireup.agent;

import static java.util.Objects.requireNonNull;

import dev.wireup.agent.node.LocalRank;
import dev.wireup.agent.node.NodeCore;
import dev.wireup.agent.node.RankProcesses;
import dev.wireup.agent.socket.RankConnections;
import dev.wireup.agent.socket.RankListener;
import dev.wireup.agent.step.Exit;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.StepAlreadyFailed;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.io.Waits;
import dev.wireup.tree.member.TreeMember;
import dev.wireup.tree.service.MemberService;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One node of a step, on the thread of its member of the tree. Any thread may call it. */
public final class NodeAgent {
    private static final Duration JOIN_PATIENCE = Duration.ofSeconds(60);
    private static final Duration DISMISSAL_PATIENCE = Duration.ofSeconds(5);

    private final Node node;
    private final EventLoop loop;

    private final CompletableFuture<Boolean> joined = new CompletableFuture<>();
    private final CountDownLatch dismissed = new CountDownLatch(1);

    private volatile boolean spawned;
    private volatile Runnable unwatchCrashes = () -> {};

    // Agent thread only.

    private @Nullable NodeCore core;
    private @Nullable RankConnections connections;

    /**
     * What the embedder says about its node.
     *
     * @param rankListener the agent closes it, even if it cannot start
     * @param onFailure runs on the agent thread, at most once
     */
    public record Node(
            String host,
            List<LocalRank> ranks,
            RankListener rankListener,
            RankProcesses processes,
            Consumer<Failure> onFailure) {}

    private NodeAgent(Node node, EventLoop loop) {
        this.node = node;
        this.loop = loop;
    }

    /** Returns once the root has accepted the node and its ranks can connect. */
    public static NodeAgent start(StepIdentity step, MemberService service, Node node) throws IOException {
        var agent = new NodeAgent(node, service.loop());
        try {
            service.loop().call(() -> agent.join(step, service.tree()));
            Waits.result(agent.joined, JOIN_PATIENCE, "the root");
            return agent;
        } catch (IOException | RuntimeException e) {
            agent.stop();
            throw new IOException(node.host() + " cannot join the step: " + e.getMessage(), e);
        }
    }

    /** Agent thread only. */
    public NodeCore core() {
        return requireNonNull(core);
    }

    public boolean isSpawned() {
        return spawned;
    }

    public void taskStarted(int localRank, long pid) {
        loop.post(() -> requireNonNull(core).onStarted(node.ranks().get(localRank), pid));
    }

    public void taskExited(int localRank, Exit exit) {
        loop.post(() -> {
            if (core != null && connections != null) {
                LocalRank rank = node.ranks().get(localRank);
                connections.drain(rank);
                core.onExit(rank, exit);
            }
        });
    }

    /** After the last exit: waits, with a bound, until the root has heard it. */
    public void awaitDismissal() {
        if (!loop.isCurrentThread()) {
            Waits.latch(dismissed, DISMISSAL_PATIENCE);
        }
    }

    /** Closes the ranks' sockets, and returns whether any of them ended inside MPI. Harmless twice. */
    public boolean stop() {
        Optional<Pattern> leftovers = Optional.empty();
        try {
            leftovers = loop.call(this::leave);
            leftovers.ifPresent(SharedMemorySweep::remove);
        } catch (IOException e) {
            LoggerFactory.getLogger(NodeAgent.class).debug("Nothing left to close: {}", e.getMessage());
        }
        unwatchCrashes.run();
        node.rankListener().close();
        dismissed.countDown();
        return leftovers.isPresent();
    }

    private NodeCore join(StepIdentity step, TreeMember tree) {
        unwatchCrashes = loop.onCrash(error -> report("the PMI agent on " + node.host() + " failed: " + error));
        core = new NodeCore(step, node.host(), node.ranks(), tree, loop, new CoreObserver());
        return core;
    }

    public void report(String message) {
        loop.post(() -> {
            if (core != null) {
                core.report(Failure.ofHost(node.host(), message));
            }
        });
    }

    private Optional<Pattern> leave() {
        if (connections != null) {
            connections.close();
        }
        if (core != null) {
            core.close();
        }
        return core == null ? Optional.empty() : core.leftoverSharedMemory();
    }

    private final class CoreObserver implements NodeCore.Observer {
        @Override
        public void onJoined(boolean asChild) {
            spawned = asChild;
            Consumer<IOException> onBroken =
                    cause -> report(node.host() + " cannot accept a rank's connection: " + cause.getMessage());
            try {
                connections = new RankConnections(loop, node.rankListener(), core(), node.ranks(), onBroken);
                joined.complete(true);
            } catch (IOException e) {
                joined.completeExceptionally(e);
            }
        }

        @Override
        public void onRejected(String reason) {
            joined.completeExceptionally(new IOException(reason));
        }

        @Override
        public void onFailed(Failure failure) {
            if (connections == null) {
                joined.completeExceptionally(new StepAlreadyFailed(failure));
            } else {
                node.onFailure().accept(failure);
            }
        }

        @Override
        public void onDismissed() {
            dismissed.countDown();
        }

        @Override
        public RankProcesses processes() {
            return node.processes();
        }
    }
}
