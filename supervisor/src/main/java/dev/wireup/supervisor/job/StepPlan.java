package dev.wireup.supervisor.job;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.tree.RangeSet;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * A step's programs, and its ranks by node. Both are empty where something else places the tasks.
 *
 * @param number 0 for the step that the user asked for, and counting up for those that ranks spawn
 */
public record StepPlan(
        int number, int size, List<LaunchSpec.Program> programs, SortedMap<Integer, RangeSet> ranksByNode) {
    public static StepPlan unplaced(int size) {
        return new StepPlan(0, size, List.of(), new TreeMap<>());
    }

    public static StepPlan firstOf(JobSpec job) {
        var ranksByNode = new TreeMap<Integer, RangeSet>();
        for (Placement.Node node : job.cluster().nodes()) {
            ranksByNode.put(ranksByNode.size(), node.ranks());
        }
        return new StepPlan(0, job.launch().size(), job.launch().programs(), ranksByNode);
    }

    String name() {
        return "step " + number + " ("
                + ByteStrings.readable(programs.get(0).arguments().get(0)) + ")";
    }
}
