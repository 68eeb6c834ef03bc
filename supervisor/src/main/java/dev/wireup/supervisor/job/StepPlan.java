package dev.wireup.supervisor.job;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.supervisor.binding.Binding;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.tree.RangeSet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * A step's programs, and its ranks by node. Both are empty where something else places the tasks.
 *
 * @param number 0 for the step that the user asked for, and counting up for those that ranks spawn
 * @param binding of a spawned step that has its own
 * @param attempt how often step 0 has been restarted; 0 for a spawned step
 */
public record StepPlan(
        int number,
        int size,
        List<LaunchSpec.Program> programs,
        SortedMap<Integer, RangeSet> ranksByNode,
        Optional<Binding> binding,
        int attempt) {
    public StepPlan(int number, int size, List<LaunchSpec.Program> programs, SortedMap<Integer, RangeSet> ranksByNode) {
        this(number, size, programs, ranksByNode, Optional.empty(), 0);
    }

    /** Whether it is the step that the job began with. */
    public boolean isFirst() {
        return number == 0 && attempt == 0;
    }

    public static StepPlan unplaced(int size) {
        return new StepPlan(0, size, List.of(), new TreeMap<>());
    }

    public static StepPlan firstOf(JobSpec job) {
        var ranksByNode = new TreeMap<Integer, RangeSet>();
        List<Placement.Node> nodes = job.cluster().nodes();
        for (int node = 0; node < nodes.size(); node++) {
            if (!nodes.get(node).ranks().isEmpty()) {
                ranksByNode.put(node, nodes.get(node).ranks());
            }
        }
        return new StepPlan(0, job.launch().size(), job.launch().programs(), ranksByNode);
    }

    /** Inverts the list of each rank's node. */
    public static SortedMap<Integer, RangeSet> groupByNode(List<Integer> nodeOfRank) {
        var lists = new HashMap<Integer, List<Integer>>();
        for (int rank = 0; rank < nodeOfRank.size(); rank++) {
            lists.computeIfAbsent(nodeOfRank.get(rank), node -> new ArrayList<>())
                    .add(rank);
        }
        var ranksByNode = new TreeMap<Integer, RangeSet>();
        lists.forEach((node, ranks) -> ranksByNode.put(node, RangeSet.of(ranks)));
        return ranksByNode;
    }

    String name() {
        return "step " + number + " ("
                + ByteStrings.readable(programs.get(0).arguments().get(0)) + ")";
    }
}
