package dev.wireup.slurm;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.PendingAnswer;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/** The root's side of what {@link RootChannel} describes. Any thread may call what the tree does not. */
final class NodeChannel implements TreeRoot.Listener {
    private static final int MOST_TAILS = 4096;
    private static final int MOST_LINES = 20;

    private final RootService service;
    private final ServerSocketChannel listener;
    private final int size;
    private final TreeRoot.Channel nodes;
    private final SortedMap<Integer, Component> components = new TreeMap<>();
    private final List<PendingAnswer> askers = new ArrayList<>();
    private final BitSet spawners = new BitSet();
    private final Map<List<Integer>, byte[]> tails = new ConcurrentHashMap<>();

    private NodeChannel(RootService service, ServerSocketChannel listener, int size) {
        this.listener = listener;
        this.service = service;
        this.size = size;
        nodes = service.tree().open(ChannelIds.SLURM, this);
    }

    static NodeChannel at(RootService service, ServerSocketChannel listener, int size) throws IOException {
        return service.loop().call(() -> new NodeChannel(service, listener, size));
    }

    /** Once step 0 is open. */
    void admit(int nodeCount) throws IOException {
        service.admitFrom(listener, nodeCount);
    }

    List<String> lastLinesOf(int step, int rank) {
        List<String> lines = new String(tails.getOrDefault(List.of(step, rank), new byte[0]), UTF_8)
                .lines()
                .toList();
        return lines.subList(Math.max(0, lines.size() - MOST_LINES), lines.size());
    }

    /** For a component of which no node may be left to ask. */
    void add(Component component) {
        service.loop().post(() -> learn(component));
    }

    /** Tells the nodes of step 0 whether they must stay for spawned steps. */
    void setHasChildren(boolean hasChildren) {
        byte[] payload = new PayloadWriter().flag(hasChildren).toBytes();
        service.loop().post(() -> nodes.broadcast(RangeSet.of(spawners), payload));
    }

    @Override
    public void onMessage(int member, byte[] payload) {
        var in = new PayloadReader(payload);
        if (!in.hasMore()) {
            spawners.set(member);
            return;
        }
        List<Integer> key = List.of(in.number(), in.number());
        // Ranks that have succeeded must leave room for the one that fails.
        if (tails.size() < (in.flag() ? MOST_TAILS : MOST_TAILS / 2)) {
            tails.put(key, in.bytes());
        }
    }

    @Override
    public void onMemberGone(int member, String reason) {
        spawners.clear(member);
    }

    @Override
    public void onQuestion(int member, byte[] question, PendingAnswer answer) {
        askers.add(answer);
        learn(Component.read(new PayloadReader(question)));
    }

    private void learn(Component component) {
        components.put(component.offset(), component);
        if (components.values().stream().mapToInt(Component::size).sum() >= size) {
            var out = new PayloadWriter();
            byte[] all =
                    out.list(components.values(), each -> each.writeTo(out)).toBytes();
            askers.forEach(asker -> asker.send(all));
            askers.clear();
        }
    }
}
