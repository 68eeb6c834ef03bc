package dev.wireup.stepd;

import dev.wireup.tree.RangeSet;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One node's share of a step, and how its tasks reach the agent. Immutable. */
public final class NodeSpec {
    private final String name;
    private final List<Integer> ranks;
    private final List<Integer> appnums;
    private final @Nullable ServerSocketChannel listener;
    private final boolean pmiPort;
    private final @Nullable InetAddress root;
    private final Pmix pmix;

    /** Whether the tasks are offered PMIx, and if they are expressly not, why not. */
    record Pmix(boolean offered, boolean required, String withheldBecause) {
        static final Pmix NONE = new Pmix(false, false, "");
    }

    private NodeSpec(
            String name,
            List<Integer> ranks,
            List<Integer> appnums,
            @Nullable ServerSocketChannel listener,
            boolean pmiPort,
            @Nullable InetAddress root,
            Pmix pmix) {
        this.pmix = pmix;
        this.root = root;
        this.name = name;
        this.ranks = List.copyOf(ranks);
        this.appnums = List.copyOf(appnums);
        this.listener = listener;
        this.pmiPort = pmiPort;
    }

    /**
     * A node whose tasks all run program 0, and connect to a socket in a private temporary folder.
     *
     * @param name what messages call the node; it is never looked up
     * @param ranks the rank of each local task; a task's local rank is its index here
     */
    public static NodeSpec of(String name, List<Integer> ranks) {
        if (name.isBlank()) {
            throw new IllegalArgumentException("a node needs a name");
        }
        if (ranks.isEmpty() || new HashSet<>(ranks).size() != ranks.size()) {
            throw new IllegalArgumentException(name + " needs at least one rank, and none twice");
        }
        if (Collections.min(ranks) < 0 || Collections.max(ranks) >= RangeSet.LIMIT) {
            throw new IllegalArgumentException(name + " has a rank outside 0 to " + (RangeSet.LIMIT - 1));
        }
        return new NodeSpec(name, ranks, Collections.nCopies(ranks.size(), 0), null, false, null, Pmix.NONE);
    }

    /** For a step of several programs: each local task's {@code MPI_APPNUM}. */
    public NodeSpec withAppnums(List<Integer> programs) {
        if (programs.size() != ranks.size()) {
            throw new IllegalArgumentException(programs.size() + " appnums for " + ranks.size() + " ranks");
        }
        return new NodeSpec(name, ranks, programs, listener, pmiPort, root, pmix);
    }

    /**
     * Serves a Unix socket that the embedder has bound, perhaps in another process and with connections waiting. Only
     * the embedder may be able to reach it, and each connection starts with its task's {@link TaskSetup#preamble}. The
     * agent closes the channel; the socket's file stays the embedder's.
     */
    public NodeSpec withListener(ServerSocketChannel unixListener) {
        return new NodeSpec(name, ranks, appnums, unixListener, false, root, pmix);
    }

    /** Tasks get no descriptor, but connect to {@code PMI_PORT} on loopback. They must run as this JVM's user. */
    public NodeSpec withPmiPort() {
        return new NodeSpec(name, ranks, appnums, null, true, root, pmix);
    }

    /** The address of the root's machine as this node knows it, in place of the one in the ticket. */
    public NodeSpec reachingRootAt(InetAddress address) {
        return new NodeSpec(name, ranks, appnums, listener, pmiPort, address, pmix);
    }

    /**
     * Offers the tasks PMIx too, which Open MPI needs. The system's libpmix serves it from a child JVM, and only once
     * every node has joined: see {@link NodeStep#ready}.
     *
     * @param required whether the step fails if libpmix cannot be had; otherwise the tasks then get PMI alone,
     *     and the step fails only if one asks for PMIx
     */
    public NodeSpec withPmix(boolean required) {
        return new NodeSpec(name, ranks, appnums, listener, pmiPort, root, new Pmix(true, required, ""));
    }

    /**
     * Offers no PMIx, and fails the step if a task asks for it. By default such a task would run as a world of one.
     *
     * @param reason continues the failure's message, "rank 1 on a needs PMIx, and ..."
     */
    public NodeSpec withoutPmix(String reason) {
        if (reason.isBlank()) {
            throw new IllegalArgumentException("withholding PMIx needs a reason");
        }
        return new NodeSpec(name, ranks, appnums, listener, pmiPort, root, new Pmix(false, false, reason));
    }

    Pmix pmix() {
        return pmix;
    }

    InetSocketAddress rootAddress(InetSocketAddress inTicket) {
        return root == null ? inTicket : new InetSocketAddress(root, inTicket.getPort());
    }

    String name() {
        return name;
    }

    List<Integer> ranks() {
        return ranks;
    }

    List<Integer> appnums() {
        return appnums;
    }

    @Nullable
    ServerSocketChannel listener() {
        return listener;
    }

    boolean usesPmiPort() {
        return pmiPort;
    }
}
