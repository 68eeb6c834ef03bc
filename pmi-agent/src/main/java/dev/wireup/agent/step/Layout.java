package dev.wireup.agent.step;

import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.RangeSet;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.TreeMap;

/** Where a step's ranks are. Nodes are in order of their lowest rank, which is how the mapping numbers them. */
public record Layout(List<Node> nodes) {
    /** One node, with its number in the tree. */
    public record Node(int member, String host, RangeSet ranks) {}

    public static Layout of(Collection<Node> nodes) {
        var byLowestRank = new TreeMap<Integer, Node>();
        for (Node node : nodes) {
            byLowestRank.put(node.ranks().lowest(), node);
        }
        return new Layout(List.copyOf(byLowestRank.values()));
    }

    public static Layout read(PayloadReader in) {
        return new Layout(in.list(() -> new Node(in.number(), in.text(), in.ranges())));
    }

    public PayloadWriter writeTo(PayloadWriter out) {
        return out.list(
                nodes, node -> out.number(node.member()).text(node.host()).ranges(node.ranks()));
    }

    /** The tree members that hold any of these ranks. */
    public RangeSet membersWith(RangeSet ranks) {
        var members = new BitSet();
        for (Node node : nodes) {
            if (node.ranks().intersects(ranks)) {
                members.set(node.member());
            }
        }
        return RangeSet.of(members);
    }

    /** How many ranks it has. */
    public int size() {
        int size = 0;
        for (Node node : nodes) {
            size += node.ranks().size();
        }
        return size;
    }

    /** For each rank, its node's index. */
    public int[] nodeOfRank() {
        int[] nodeOfRank = new int[size()];
        for (int index = 0; index < nodes.size(); index++) {
            RangeSet ranks = nodes.get(index).ranks();
            for (int rank = ranks.lowest(); rank >= 0; rank = ranks.after(rank)) {
                nodeOfRank[rank] = index;
            }
        }
        return nodeOfRank;
    }
}
