package dev.wireup.agent;

import static java.util.Objects.requireNonNull;

import dev.wireup.agent.node.LocalRank;
import dev.wireup.agent.node.NodeCore;
import dev.wireup.agent.socket.Entrance;
import dev.wireup.agent.socket.Reception;
import dev.wireup.agent.step.Exit;
import dev.wireup.agent.step.Failure;
import dev.wireup.tree.Link;
import dev.wireup.tree.TreeMember;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.io.Waits;
import dev.wireup.tree.link.DirectLink;
import dev.wireup.tree.link.TcpLink;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * One node of a step on an agent thread. Beside its root it shares the root's thread and a direct link; elsewhere it
 * has a thread of its own and a TCP link. Any thread may call it.
 */
public final class NodeAgent {
    private static final Duration JOIN_PATIENCE = Duration.ofSeconds(30);
    private static final Duration DISMISSAL_PATIENCE = Duration.ofSeconds(5);

    private final Ticket ticket;
    private final Node node;
    private final EventLoop loop;
    private final boolean ownsLoop;
    private final CompletableFuture<Boolean> joined = new CompletableFuture<>();
    private final CountDownLatch dismissed = new CountDownLatch(1);

    // Agent thread only.
    private @Nullable TreeMember tree;
    private @Nullable NodeCore core;
    private @Nullable Reception reception;

    /**
     * What the host says about its node.
     *
     * @param entrance the agent closes it, even if it cannot start
     * @param onFailure runs on the agent thread, at most once
     */
    public record Node(String host, List<LocalRank> ranks, Entrance entrance, Consumer<Failure> onFailure) {}

    private NodeAgent(Ticket ticket, Node node, EventLoop loop, boolean ownsLoop) {
        this.ticket = ticket;
        this.node = node;
        this.loop = loop;
        this.ownsLoop = ownsLoop;
    }

    /** Returns once the root has accepted the node and its ranks can connect. */
    public static NodeAgent start(Ticket ticket, @Nullable RootAgent localRoot, Node node) throws IOException {
        NodeAgent agent = null;
        try {
            if (localRoot == null) {
                agent = new NodeAgent(
                        ticket,
                        node,
                        EventLoop.start("wireup-agent-" + ticket.step().name()),
                        true);
                agent.dial();
            } else {
                agent = new NodeAgent(ticket, node, localRoot.loop(), false);
                agent.linkTo(localRoot);
            }
            Waits.result(agent.joined, JOIN_PATIENCE, "the root");
            return agent;
        } catch (IOException | RuntimeException e) {
            if (agent == null) {
                node.entrance().close();
            } else {
                agent.stop();
            }
            throw new IOException(
                    node.host() + " cannot join the step at " + ticket.rootAddress() + ": " + e.getMessage(), e);
        }
    }

    public void taskExited(int localRank, Exit exit) {
        loop.post(() -> {
            if (core != null && reception != null) {
                LocalRank rank = node.ranks().get(localRank);
                reception.drain(rank);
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

    /** Closes the ranks' sockets and the link, and joins the thread if it is the node's own. Harmless twice. */
    public void stop() {
        try {
            loop.call(this::leave).ifPresent(SharedMemorySweep::remove);
        } catch (IOException e) {
            LoggerFactory.getLogger(NodeAgent.class).debug("Nothing left to close: {}", e.getMessage());
        }
        node.entrance().close();
        dismissed.countDown();
        if (ownsLoop) {
            loop.stop();
        }
    }

    private void linkTo(RootAgent root) throws IOException {
        loop.call(() -> {
            DirectLink.connect(loop::post, root::adopt, this::join);
            return true;
        });
    }

    private void dial() throws IOException {
        SocketChannel channel = SocketChannel.open();
        try {
            channel.socket().connect(ticket.root(), (int) JOIN_PATIENCE.toMillis());
            loop.call(() -> {
                loop.onCrash(error -> report("the PMI agent on " + node.host() + " failed: " + error));
                return TcpLink.dialled(loop, channel, ticket.key(), new TcpLink.Outcome() {
                    @Override
                    public Link.Receiver onProved(TcpLink link) {
                        return join(link);
                    }

                    @Override
                    public void onRefused(TcpLink link, String reason) {
                        joined.completeExceptionally(new IOException(reason));
                    }
                });
            });
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    private Link.Receiver join(Link parent) {
        tree = new TreeMember(parent);
        core = new NodeCore(ticket.step(), node.host(), node.ranks(), tree, loop, new CoreObserver());
        return tree;
    }

    private void report(String message) {
        if (core != null) {
            core.report(Failure.ofHost(node.host(), message));
        }
    }

    private Optional<Pattern> leave() {
        if (reception != null) {
            reception.close();
        }
        if (tree != null) {
            tree.leave();
        }
        return core == null ? Optional.empty() : core.leftoverSharedMemory();
    }

    private final class CoreObserver implements NodeCore.Observer {
        @Override
        public void onJoined() {
            try {
                reception = new Reception(
                        loop,
                        node.entrance(),
                        requireNonNull(core),
                        node.ranks(),
                        cause -> report(node.host() + " cannot accept a rank's connection: " + cause.getMessage()));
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
            if (reception == null) {
                onRejected(failure.message());
            } else {
                node.onFailure().accept(failure);
            }
        }

        @Override
        public void onDismissed() {
            dismissed.countDown();
        }
    }
}
