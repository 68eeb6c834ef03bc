package dev.wireup.supervisor.job;

import dev.wireup.supervisor.hosts.ShortList;
import dev.wireup.supervisor.spec.LaunchSpec;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/** Decides where the ranks of lost nodes run in a job's next attempt. The supervisor's thread only. */
final class ReplacementNodes {
    private final StepPlan first;
    private final Nodes nodes;
    private final int minRanks;
    /** By the node of the first attempt. One that has none is looked for again at each restart. */
    private final SortedMap<Integer, Integer> current = new TreeMap<>();

    ReplacementNodes(StepPlan first, Nodes nodes, int minRanks) {
        this.first = first;
        this.nodes = nodes;
        this.minRanks = minRanks;
        first.ranksByNode().keySet().forEach(node -> current.put(node, node));
    }

    /** Takes the spares that are up, and starts those that are needed. Returns false while some are worth a wait. */
    boolean settle() {
        var taken = new HashSet<>(current.values());
        var pending = EnumSet.noneOf(Nodes.State.class);
        for (int original : missing()) {
            Optional<Integer> spare = nodes.sparesFor(original).stream()
                    .filter(node -> !taken.contains(node) && nodes.stateOf(node) != Nodes.State.LOST)
                    .min(Comparator.comparing(node -> nodes.stateOf(node) != Nodes.State.UP));
            spare.filter(node -> nodes.stateOf(node) == Nodes.State.NOT_ASKED_FOR)
                    .ifPresent(nodes::start);
            spare.ifPresent(node -> {
                taken.add(node);
                pending.add(nodes.stateOf(node));
            });
            spare.filter(node -> nodes.stateOf(node) == Nodes.State.UP).ifPresent(node -> current.put(original, node));
        }
        // One that has failed at once leaves others to try.
        return !pending.contains(Nodes.State.STARTING)
                && !pending.contains(Nodes.State.LOST)
                && (hasEnough() || !pending.contains(Nodes.State.AWAITED));
    }

    boolean hasEnough() {
        return size() >= (minRanks == 0 ? first.size() : minRanks);
    }

    /** Ranks keep their order, and close up where a node is missing. */
    StepPlan plan(int attempt) {
        var nodeOfRank = new TreeMap<Integer, Integer>();
        first.ranksByNode().forEach((original, ranks) -> {
            if (!isMissing(original)) {
                ranks.toBits().stream().forEach(rank -> nodeOfRank.put(rank, nodeFor(original)));
            }
        });
        int size = nodeOfRank.size();
        List<LaunchSpec.Program> programs = first.programs().stream()
                .map(program -> program.restarted(size < first.size() ? size : program.ranks(), attempt))
                .toList();
        return new StepPlan(
                0, size, programs, StepPlan.groupByNode(List.copyOf(nodeOfRank.values())), Optional.empty(), attempt);
    }

    /** How the next attempt differs from the first, as in "c in place of b"; or empty. */
    String changes() {
        var changes = new ArrayList<String>();
        current.forEach((original, node) -> {
            if (!isMissing(original) && !nodes.nameOf(node).equals(nodes.nameOf(original))) {
                changes.add(nodes.nameOf(node) + " in place of " + nodes.nameOf(original));
            }
        });
        if (!missing().isEmpty()) {
            changes.add(0, size() + " of its " + first.size() + " ranks, for lack of " + namesOfMissing());
        }
        return ShortList.of(changes);
    }

    String namesOfMissing() {
        return ShortList.of(missing().stream().map(nodes::nameOf).toList());
    }

    private int size() {
        return first.ranksByNode().entrySet().stream()
                .filter(share -> !isMissing(share.getKey()))
                .mapToInt(share -> share.getValue().size())
                .sum();
    }

    private List<Integer> missing() {
        return current.keySet().stream().filter(this::isMissing).toList();
    }

    private boolean isMissing(int original) {
        return nodes.stateOf(nodeFor(original)) == Nodes.State.LOST;
    }

    private int nodeFor(int original) {
        return current.getOrDefault(original, original);
    }
}
