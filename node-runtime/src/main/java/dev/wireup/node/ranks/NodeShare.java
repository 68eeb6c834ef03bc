package dev.wireup.node.ranks;

import dev.wireup.node.output.StreamRoute;
import dev.wireup.supervisor.binding.Binding;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.tree.RangeSet;
import java.util.List;
import java.util.Optional;

/**
 * One node's share of a step.
 *
 * @param step 0 for the one that the user asked for, and counting up for those that are spawned
 * @param programs empty for the step that the job began with, whose programs are the job's
 * @param routes for each rank in order, how its output is read
 * @param binding of a spawned step that has its own
 */
public record NodeShare(
        int step,
        String ticket,
        List<LaunchSpec.Program> programs,
        RangeSet ranks,
        List<List<StreamRoute>> routes,
        Optional<Binding> binding) {
    public NodeShare(
            int step,
            String ticket,
            List<LaunchSpec.Program> programs,
            RangeSet ranks,
            List<List<StreamRoute>> routes) {
        this(step, ticket, programs, ranks, routes, Optional.empty());
    }

    public boolean isFirst() {
        return programs.isEmpty();
    }
}
