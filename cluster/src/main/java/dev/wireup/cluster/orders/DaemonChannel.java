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
    private final Relay relay;

    public DaemonChannel(RootService service, int count, TreeRoot.Listener listener) throws IOException {
        loop = service.loop();
        secret = service.secret();
        var first = new Relay(listener);
        relay = first;
        line = loop.call(() -> service.tree().open(ChannelIds.ORDERS, first));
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

    /** From now on this listener hears the daemons. It is first told which have come and gone. */
    public DaemonChannel handTo(TreeRoot.Listener listener) {
        loop.post(() -> {
            relay.listener = listener;
            relay.attached.stream().forEach(listener::onMemberAttached);
            relay.gone.forEach(listener::onMemberGone);
        });
        return this;
    }

    /** Links may not be encrypted, and a member of the tree does not need the secret. */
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

    /** On the agent's thread. */
    private static final class Relay implements TreeRoot.Listener {
        private final BitSet attached = new BitSet();
        private final Map<Integer, String> gone = new HashMap<>();
        private TreeRoot.Listener listener;

        Relay(TreeRoot.Listener listener) {
            this.listener = listener;
        }

        @Override
        public void onMessage(int member, byte[] payload) {
            listener.onMessage(member, payload);
        }

        @Override
        public void onMemberAttached(int member) {
            attached.set(member);
            listener.onMemberAttached(member);
        }

        @Override
        public void onMemberGone(int member, String reason) {
            gone.put(member, reason);
            listener.onMemberGone(member, reason);
        }
    }
}
