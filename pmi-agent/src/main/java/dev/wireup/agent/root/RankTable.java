package dev.wireup.agent.root;

import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.Message;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.RangeSet;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Which node has which ranks, as the nodes register, and which of the ranks have ended. */
final class RankTable {
    private final int size;
    private final Map<Integer, Layout.Node> nodes = new HashMap<>();
    private final Map<Integer, Integer> runningByMember = new HashMap<>();
    private final int[] memberOfRank;
    private final BitSet unplaced;
    private final BitSet running = new BitSet();

    RankTable(int size) {
        this.size = size;
        memberOfRank = new int[size];
        unplaced = RangeSet.below(size).toBits();
    }

    /** Why a node cannot join with these ranks, if it cannot. */
    Optional<String> objection(Message.Join join) {
        RangeSet ranks = join.ranks();
        if (ranks.highest() >= size) {
            return Optional.of("rank " + ranks.highest() + " is outside a step of " + size);
        }
        for (int rank = ranks.lowest(); rank >= 0; rank = ranks.after(rank)) {
            if (!unplaced.get(rank)) {
                return Optional.of(
                        "rank " + rank + " is already on " + nodeOf(rank).host());
            }
        }
        return Optional.empty();
    }

    void add(int member, Message.Join join) {
        RangeSet ranks = join.ranks();
        if (nodes.putIfAbsent(member, new Layout.Node(member, join.host(), ranks)) != null) {
            throw new MalformedFrame("it joined twice");
        }
        runningByMember.put(member, ranks.size());
        for (int rank = ranks.lowest(); rank >= 0; rank = ranks.after(rank)) {
            memberOfRank[rank] = member;
            unplaced.clear(rank);
            running.set(rank);
        }
    }

    Optional<Layout.Node> node(int member) {
        return Optional.ofNullable(nodes.get(member));
    }

    /** The tree members that have joined. */
    RangeSet members() {
        return RangeSet.of(nodes.keySet());
    }

    /** A node speaks for its own ranks only. */
    Layout.Node requireOwner(int member, int rank) {
        Layout.Node node = nodes.get(member);
        if (node == null || !node.ranks().contains(rank)) {
            throw new MalformedFrame("it spoke for rank " + rank + ", which is not its own");
        }
        return node;
    }

    Layout.Node nodeOf(int rank) {
        Layout.Node node = rank < 0 || rank >= size ? null : nodes.get(memberOfRank[rank]);
        if (node == null) {
            throw new MalformedFrame("it spoke of rank " + rank + ", which has no node");
        }
        return node;
    }

    boolean isComplete() {
        return unplaced.isEmpty();
    }

    Layout layout() {
        return Layout.of(nodes.values());
    }

    RangeSet unplaced() {
        return RangeSet.of(unplaced);
    }

    void ended(int rank) {
        if (running.get(rank)) {
            running.clear(rank);
            runningByMember.put(memberOfRank[rank], runningByMember.getOrDefault(memberOfRank[rank], 0) - 1);
        }
    }

    /** Returns the node's ranks that were still running. */
    RangeSet giveUpOn(Layout.Node node) {
        RangeSet lost = node.ranks().within(RangeSet.of(running));
        for (int rank = lost.lowest(); rank >= 0; rank = lost.after(rank)) {
            ended(rank);
        }
        return lost;
    }

    boolean isRunning(Layout.Node node) {
        return runningByMember.getOrDefault(node.member(), 0) > 0;
    }

    boolean isRunning(int rank) {
        return running.get(rank);
    }

    /** The tree members that still have a rank. */
    RangeSet runningMembers() {
        return RangeSet.of(nodes.values().stream()
                .filter(this::isRunning)
                .map(Layout.Node::member)
                .toList());
    }

    int nodeCount() {
        return nodes.size();
    }

    RangeSet running() {
        return RangeSet.of(running);
    }

    boolean isAnyRunning() {
        return !running.isEmpty();
    }

    /** The ranks that are running or have yet to get a node. */
    RangeSet unfinished() {
        var ranks = (BitSet) running.clone();
        ranks.or(unplaced);
        return RangeSet.of(ranks);
    }
}
