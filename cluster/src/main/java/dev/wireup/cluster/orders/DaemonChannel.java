package dev.wireup.cluster.orders;

import dev.wireup.node.ranks.NodeShare;
import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.Lane;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.util.BitSet;
import java.util.function.Consumer;

/** The launcher's line to its daemons. Any thread may call it. */
public final class DaemonChannel {
    private final EventLoop loop;
    private final TreeRoot tree;
    private final TreeRoot.Channel line;
    private final RangeSet all;
    private final String secret;

    public DaemonChannel(RootService service, int count, TreeRoot.Listener listener) throws IOException {
        loop = service.loop();
        secret = service.secret();
        tree = service.tree();
        line = loop.call(() -> tree.open(ChannelIds.ORDERS, listener));
        var members = new BitSet();
        members.set(1, count + 1);
        all = RangeSet.of(members);
    }

    /** Links are not encrypted, so the ticket goes without its secret. */
    public void start(int member, NodeShare share) {
        String ticket = share.ticket().replace(secret, "0");
        send(
                member,
                new Order.Start(new NodeShare(share.step(), ticket, share.programs(), share.ranks(), share.routes())));
    }

    public void send(int member, Order order) {
        byte[] payload = OrderCodec.encode(order);
        loop.post(() -> line.send(member, order instanceof Order.Input ? Lane.BULK : Lane.CONTROL, payload));
    }

    /** See {@link TreeRoot#stopWaiting}. The answer comes on the agent's thread. */
    public void stopWaiting(Consumer<RangeSet> come) {
        loop.post(() -> come.accept(tree.stopWaiting()));
    }

    public void sendToAll(Order order) {
        byte[] payload = OrderCodec.encode(order);
        loop.post(() -> line.broadcast(all, payload));
    }
}
