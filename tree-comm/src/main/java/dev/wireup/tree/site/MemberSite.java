package dev.wireup.tree.site;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.link.TcpNetwork;
import dev.wireup.tree.member.TreeMember;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;

/** A tree's member on an agent thread. Any thread may call it. */
public final class MemberSite {
    private final EventLoop loop;
    private final TreeMember tree;
    private final boolean ownsLoop;

    MemberSite(EventLoop loop, TreeMember tree, boolean ownsLoop) {
        this.loop = loop;
        this.tree = tree;
        this.ownsLoop = ownsLoop;
    }

    /** A member with a thread of its own. {@code root} is every address that the root may be reached at. */
    public static MemberSite remote(List<InetSocketAddress> root, String secret) throws IOException {
        EventLoop loop = EventLoop.start("wireup-agent-node");
        return new MemberSite(loop, new TreeMember(new TcpNetwork(loop, root, secret.getBytes(UTF_8)), loop), true);
    }

    public EventLoop loop() {
        return loop;
    }

    /** For the loop's thread. */
    public TreeMember tree() {
        return tree;
    }

    /** Does not wait. The steps that are open hear if it fails. */
    public void join(String name, Duration dialPatience) {
        loop.post(() -> tree.join(name, dialPatience));
    }

    /** Leaves the tree, and joins the thread if it is the member's own. Harmless twice. */
    public void stop() {
        loop.post(tree::leave);
        if (ownsLoop) {
            loop.stop();
        }
    }
}
