package dev.wireup.agent.root;

import dev.wireup.agent.step.Answer;
import dev.wireup.agent.step.Collective;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.Message;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Timers;
import dev.wireup.tree.root.RootGathers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Fails a step when a round has waited too long for its ranks. The root knows which nodes have not contributed, and
 * asks those which of their ranks have come.
 */
final class FenceTimeouts {
    private static final int TIMED_OUT_STATUS = 124;
    /** Time for the nodes behind a frozen one to reach the root by themselves. */
    private static final Duration ANSWER_PATIENCE = Duration.ofSeconds(6);

    private static final int HOSTS_NAMED = 8;

    private final Duration timeout;
    private final Timers timers;
    private final StepRegistry steps;
    private final RootGathers gathers;
    private final NodeChannel nodes;
    private final Map<GatherId, Timers.Timer> deadlines = new HashMap<>();

    private record Missing(RootCore step, String host, RangeSet ranks, String words) {}

    FenceTimeouts(Duration timeout, Timers timers, StepRegistry steps, RootGathers gathers, NodeChannel nodes) {
        this.timeout = timeout;
        this.timers = timers;
        this.steps = steps;
        this.gathers = gathers;
        this.nodes = nodes;
    }

    void start(GatherId round, Collective collective) {
        if (!timeout.isZero() && !steps.stepsOf(collective).isEmpty()) {
            deadlines.put(round, timers.schedule(timeout, () -> onOverdue(round, collective)));
        }
    }

    void cancel(GatherId round) {
        Timers.Timer deadline = deadlines.remove(round);
        if (deadline != null) {
            deadline.cancel();
        }
    }

    private void onOverdue(GatherId round, Collective collective) {
        Timers.Timer passed = deadlines.get(round);
        RangeSet asked = gathers.awaitedIn(round);
        nodes.ask(asked, new Message.WhoHasArrived(round), ANSWER_PATIENCE, answers -> {
            if (deadlines.remove(round, passed)) {
                List<Missing> missing = missing(collective, asked.within(gathers.awaitedIn(round)), answers);
                if (missing.isEmpty()) {
                    // The last ranks came just in time, and their parts are on the way.
                    start(round, collective);
                } else {
                    missing.get(0).step().cause.propose(failure(collective, missing));
                }
            }
        });
    }

    private List<Missing> missing(Collective collective, RangeSet awaited, Map<Integer, Answer> answers) {
        var missing = new ArrayList<Missing>();
        for (RootCore step : steps.stepsOf(collective)) {
            int id = step.identity().id();
            for (Layout.Node node : step.layout().nodes()) {
                Answer arrived = answers.get(node.member());
                RangeSet ranks = node.ranks()
                        .within(collective.ranksOf(id))
                        .without(arrived == null ? RangeSet.EMPTY : arrived.ranks());
                if (awaited.contains(node.member()) && !ranks.isEmpty()) {
                    String words = ranks.describe("rank") + (collective.spansSteps() ? " of step " + id : "") + " on "
                            + node.host() + (arrived == null ? " (which does not answer)" : "");
                    missing.add(new Missing(step, node.host(), ranks, words));
                }
            }
        }
        return missing;
    }

    private Failure failure(Collective collective, List<Missing> missing) {
        String message = "timed out after " + Timers.describe(timeout) + " " + collective.place() + ", waiting for "
                + missing.stream().limit(HOSTS_NAMED).map(Missing::words).collect(Collectors.joining("; "))
                + (missing.size() > HOSTS_NAMED
                        ? "; and ranks on " + (missing.size() - HOSTS_NAMED) + " more of the hosts"
                        : "");
        Missing first = missing.get(0);
        boolean oneHost = missing.size() == 1;
        int rank = oneHost && first.ranks().size() == 1 ? first.ranks().lowest() : Failure.NO_RANK;
        return new Failure(rank, oneHost ? first.host() : "", TIMED_OUT_STATUS, message, Failure.Kind.FENCE_TIMEOUT);
    }
}
