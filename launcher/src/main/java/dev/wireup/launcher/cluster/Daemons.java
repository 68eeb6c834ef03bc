package dev.wireup.launcher.cluster;

import dev.wireup.launcher.orders.Order;
import dev.wireup.launcher.orders.OrderCodec;
import dev.wireup.tree.Lane;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.site.RootSite;
import java.io.IOException;
import java.util.BitSet;

/** The launcher's line to its daemons. Any thread may call it. */
final class Daemons {
    private final EventLoop loop;
    private final TreeRoot.Step line;
    private final RangeSet all;

    Daemons(RootSite site, int count, TreeRoot.Listener listener) throws IOException {
        loop = site.loop();
        line = loop.call(() -> site.tree().open(Order.STEP, listener));
        var members = new BitSet();
        members.set(1, count + 1);
        all = RangeSet.of(members);
    }

    /** Their numbers in the tree. */
    RangeSet all() {
        return all;
    }

    void send(int member, Order order) {
        byte[] payload = OrderCodec.encode(order);
        loop.post(() -> line.send(member, order instanceof Order.Input ? Lane.BULK : Lane.CONTROL, payload));
    }

    void sendToAll(Order order) {
        byte[] payload = OrderCodec.encode(order);
        loop.post(() -> line.broadcast(all, payload));
    }
}
