package dev.wireup.agent.root;

import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.Message;
import dev.wireup.agent.step.RankSet;
import dev.wireup.tree.MalformedFrame;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Which node has which ranks, as the nodes register, and which of the ranks have ended. */
final class Roster {
    private final int size;
    private final Map<Integer, Layout.Node> nodes = new HashMap<>();
    private final BitSet unplaced;
    private final BitSet running = new BitSet();

    Roster(int size) {
        this.size = size;
        unplaced = RankSet.world(size).toBits();
    }

    /** Why a node cannot join with these ranks, if it cannot. */
    Optional<String> objection(Message.Join join) {
        if (join.ranks().highest() >= size) {
            return Optional.of("rank " + join.ranks().highest() + " is outside a step of " + size);
        }
        BitSet taken = join.ranks().toBits();
        taken.andNot(unplaced);
        return taken.isEmpty()
                ? Optional.empty()
                : Optional.of("rank " + taken.nextSetBit(0) + " is already on " + hostOf(taken.nextSetBit(0)));
    }

    void add(int member, Message.Join join) {
        if (nodes.putIfAbsent(member, new Layout.Node(member, join.host(), join.ranks())) != null) {
            throw new MalformedFrame("it joined twice");
        }
        unplaced.andNot(join.ranks().toBits());
        running.or(join.ranks().toBits());
    }

    Optional<Layout.Node> node(int member) {
        return Optional.ofNullable(nodes.get(member));
    }

    /** A node speaks for its own ranks only. */
    Layout.Node requireOwner(int member, int rank) {
        Layout.Node node = nodes.get(member);
        if (node == null || !node.ranks().contains(rank)) {
            throw new MalformedFrame("it spoke for rank " + rank + ", which is not its own");
        }
        return node;
    }

    String hostOf(int rank) {
        for (Layout.Node node : nodes.values()) {
            if (node.ranks().contains(rank)) {
                return node.host();
            }
        }
        throw new IllegalArgumentException("rank " + rank + " has no node");
    }

    boolean isComplete() {
        return unplaced.isEmpty();
    }

    Layout layout() {
        return Layout.of(nodes.values());
    }

    RankSet unplaced() {
        return RankSet.of(unplaced);
    }

    void ended(int rank) {
        running.clear(rank);
    }

    /** Returns the node's ranks that were still running. */
    RankSet giveUpOn(Layout.Node node) {
        BitSet lost = node.ranks().toBits();
        lost.and(running);
        running.andNot(lost);
        return RankSet.of(lost);
    }

    boolean isRunning(Layout.Node node) {
        return node.ranks().intersects(RankSet.of(running));
    }

    boolean isAnyRunning() {
        return !running.isEmpty();
    }

    /** The ranks that are running or have yet to get a node. */
    RankSet unfinished() {
        var ranks = (BitSet) running.clone();
        ranks.or(unplaced);
        return RankSet.of(ranks);
    }
}
