package dev.wireup.node.ranks;

import static java.util.Objects.requireNonNull;

import dev.wireup.node.context.Caller;
import dev.wireup.node.output.Output;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.job.JobFacts;
import dev.wireup.supervisor.job.SpawnPlanner;
import dev.wireup.supervisor.job.StepPlan;
import dev.wireup.supervisor.job.Tasks;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Tasks that Wireup itself places and starts, on this machine or through daemons. Main thread only. */
public abstract class PlacedTasks implements Tasks {
    private static final int MAX_COMMAND_CHARS = 2000;

    private final JobFacts facts;
    private final ClusterSpec cluster;
    private final Caller caller;
    private final Output output;
    private @Nullable SpawnPlanner planner;
    private @Nullable Runnable afterLaunch;

    protected PlacedTasks(JobFacts facts, ClusterSpec cluster, Caller caller, Output output) {
        this.facts = facts;
        this.cluster = cluster;
        this.caller = caller;
        this.output = output;
    }

    public int daemonsUp() {
        return 1;
    }

    /** Made late, since most jobs never need it. */
    @Override
    public Optional<SpawnPlanner> planner() {
        planner = planner == null ? new SpawnPlanner(facts, cluster, caller::readFile) : planner;
        return Optional.of(planner);
    }

    /** Runs the action when every rank of step 0 has started. */
    public void whenLaunched(Runnable action) {
        afterLaunch = action;
    }

    @Override
    public void onLaunched(StepPlan step) {
        if (step.number() == 0 && afterLaunch != null) {
            afterLaunch.run();
        }
    }

    /** For tasks that serve the same job as those, on other nodes. */
    public void sharePlannerOf(PlacedTasks others) {
        planner = others.planner().orElseThrow();
    }

    @Override
    public Cause review(Cause cause) {
        boolean looksCancelled = cause.status() == Signal.TERM.exitStatus() || cause.isLostNode();
        return BatchSystem.of(caller.environment()).cancellation(looksCancelled).orElse(cause);
    }

    protected void tell(Supplier<String> event) {
        facts.tell(output, event);
    }

    protected void tellOfCommand(List<String> command) {
        tell(() -> "running " + readable(command));
    }

    protected static String readable(List<String> command) {
        return ByteStrings.readable(String.join(" ", command), MAX_COMMAND_CHARS);
    }

    /** Creates the files that the node's ranks write to. */
    protected NodeShare shareOf(StepPlan step, String ticket, int node) throws IOException {
        RangeSet ranks = requireNonNull(step.ranksByNode().get(node));
        return new NodeShare(
                step.number(),
                ticket,
                step.isFirst() ? List.of() : step.programs(),
                ranks,
                output.routesOf(step.number(), node, ranks),
                step.binding());
    }

    @Override
    public void describe(StepPlan step, Consumer<String> lines) {
        step.programs().forEach(program -> lines.accept(program.ranks() + " of " + readable(program.arguments())));
        step.ranksByNode()
                .forEach((node, ranks) -> lines.accept(ranks.describe("rank") + " on "
                        + cluster.hostOf(node + 1).name()));
    }

    /** Just before the first rank starts. Returns false if the job cannot go on. */
    protected boolean openOutput(Consumer<String> onRefused) {
        try {
            output.open();
            return true;
        } catch (IOException e) {
            onRefused.accept("cannot empty an output file on " + caller.host() + ": " + e.getMessage());
            return false;
        }
    }
}
