package dev.wireup.cluster.orders;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.Lane;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** The launcher's line to its daemons. Any thread may call it. */
public final class DaemonChannel {
    private final EventLoop loop;
    private final TreeRoot.Channel line;
    private final String secret;
    private volatile RangeSet all;

    public DaemonChannel(RootService service, int count, TreeRoot.Listener listener) throws IOException {
        loop = service.loop();
        secret = service.secret();
        line = loop.call(() -> service.tree().open(ChannelIds.ORDERS, listener));
        var members = new BitSet();
        members.set(1, count + 1);
        all = RangeSet.of(members);
    }

    /** The daemon of a host that a spawn has added. Main thread only. */
    public void include(int member) {
        BitSet members = all.toBits();
        members.set(member);
        all = RangeSet.of(members);
    }

    /** Links are not encrypted, and a member of the tree does not need the secret. */
    public String withoutSecret(String ticket) {
        return ticket.replace(secret, "0");
    }

    /** {@code done} gets the answers by member on the agent's thread. A patience of zero is no limit. */
    public void ask(RangeSet members, Order order, Duration patience, Consumer<Map<Integer, String>> done) {
        byte[] payload = OrderCodec.encode(order);
        loop.post(() -> line.ask(members, payload, patience, answers -> {
            var texts = new HashMap<Integer, String>();
            answers.forEach((member, answer) -> texts.put(member, new String(answer, UTF_8)));
            done.accept(texts);
        }));
    }

    public void send(int member, Order order) {
        byte[] payload = OrderCodec.encode(order);
        loop.post(() -> line.send(member, order instanceof Order.Input ? Lane.BULK : Lane.CONTROL, payload));
    }

    public void sendToAll(Order order) {
        byte[] payload = OrderCodec.encode(order);
        loop.post(() -> line.broadcast(all, payload));
    }
}
