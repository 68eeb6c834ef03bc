package dev.wireup.tree.service;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.link.TcpNetwork;
import dev.wireup.tree.member.TreeMember;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A tree's member on an agent thread. Any thread may call it. */
public final class MemberService {
    static final String THREAD = "wireup-agent-node";

    private final EventLoop loop;
    private final TreeMember tree;
    private final @Nullable TcpNetwork ownNetwork;
    private final KeptMembers.@Nullable Kept kept;

    MemberService(EventLoop loop, TreeMember tree, @Nullable TcpNetwork ownNetwork) {
        this(loop, tree, ownNetwork, null);
    }

    MemberService(EventLoop loop, TreeMember tree, @Nullable TcpNetwork ownNetwork, KeptMembers.@Nullable Kept kept) {
        this.kept = kept;
        this.loop = loop;
        this.tree = tree;
        this.ownNetwork = ownNetwork;
    }

    /** A member with a thread of its own. {@code root} is every address that the root may be reached at. */
    public static MemberService remote(List<InetSocketAddress> root, String secret) throws IOException {
        EventLoop loop = EventLoop.start(THREAD);
        var network = new TcpNetwork(loop, root, secret.getBytes(UTF_8));
        return new MemberService(loop, new TreeMember(network, loop), network);
    }

    public EventLoop loop() {
        return loop;
    }

    /** For the loop's thread. */
    public TreeMember tree() {
        return tree;
    }

    /** For a remote member that has heard from the root: the address that led there. */
    public InetAddress rootAddress() {
        return requireNonNull(ownNetwork).root().getAddress();
    }

    /** Does not wait. The steps that are open hear if it fails. */
    public void join(String name, Duration dialPatience) {
        loop.post(() -> tree.join(name, dialPatience));
    }

    /** As {@link #stop}, when all has gone well. The next member may then get the thread and the link. */
    public void stopInOrder() {
        if (kept != null) {
            loop.giveBack(() -> kept.leave(tree));
        }
        stop();
    }

    /** Leaves the tree, and joins the thread if it is the member's own. Harmless twice. */
    public void stop() {
        loop.post(tree::leave);
        if (ownNetwork != null) {
            loop.stop();
        }
    }
}
