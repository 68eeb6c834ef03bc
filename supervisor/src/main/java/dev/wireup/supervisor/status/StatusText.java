package dev.wireup.supervisor.status;

import dev.wireup.stepd.stacks.Place;
import dev.wireup.stepd.watch.RankView;
import dev.wireup.stepd.watch.StepView;
import dev.wireup.supervisor.hosts.ShortList;
import dev.wireup.tree.RangeSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/** A job's state, for a person. Ranks that are alike share a line, so that a large job fits a screen. */
final class StatusText {
    private static final int MOST_RANKS_LISTED = 16;
    private static final int MOST_NODES_LISTED = 8;
    private static final int HOSTS_NAMED = 3;

    private StatusText() {}

    static String ofWait(StepView step) {
        return nameOfStep(step.number()) + waitOf(step, "");
    }

    /** The fewer come first, as they are likelier to be at fault. The MPI call is empty if it is not known. */
    static String ofBothSides(StepView step, String call) {
        RangeSet waiting = step.waiting();
        int surplus = waiting.size() - step.awaited().size();
        String name = nameOfStep(step.number());
        String waiters = step.describe(waiting);
        String inCall = call.isEmpty() || step.place().contains("MPI_") ? "" : call;
        if (waiting.isEmpty()) {
            return ofWait(step);
        } else if (surplus < 0 || (surplus == 0 && call.equals(Place.FINALIZE))) {
            return name
                    + waiters
                    + (waiting.size() == 1 ? " is " : " are ")
                    + waitOf(step, inCall.isEmpty() ? "" : " of " + inCall);
        }
        return ofWait(step) + ": " + waiters + (waiting.size() == 1 ? " is" : " are") + " there"
                + (inCall.isEmpty() ? "" : ", in " + inCall);
    }

    private static String waitOf(StepView step, String ofCall) {
        return "waiting " + step.place() + ofCall + " for " + step.describeAwaited() + " (" + step.waitedMillis() / 1000
                + " s so far)";
    }

    static String ofSteps(List<StepView> steps) {
        var text = new StringBuilder();
        for (StepView step : steps) {
            if (!step.awaited().isEmpty()) {
                text.append(ofWait(step)).append('\n');
            } else if (step.ranks().size() < step.size()) {
                text.append(nameOfStep(step.number())
                        + (step.size() - step.ranks().size()) + " ranks have no daemon yet\n");
            }
            Function<RankView, String> key = step.size() <= MOST_RANKS_LISTED
                    ? rank -> Integer.toString(rank.rank())
                    : rank -> rank.state().name();
            for (List<RankView> alike : groups(step.ranks(), key).values()) {
                RankView longest = Collections.max(alike, Comparator.comparingLong(RankView::millis));
                String pid = alike.size() == 1 && longest.pid() > 0 ? ", pid " + longest.pid() : "";
                boolean waits = longest.state() == RankView.State.IN_A_FENCE;
                String state = longest.state().words() + (waits ? " for " + longest.millis() / 1000 + " s" : "");
                text.append("  " + nameOfStep(step.number()) + describe(alike) + pid + ": " + state + "\n");
            }
            text.append(ofMemory(step.nodes()));
        }
        return text.toString();
    }

    private static String ofMemory(List<StepView.Node> nodes) {
        List<StepView.Node> largestFirst = nodes.stream()
                .sorted(Comparator.comparing(StepView.Node::answers).thenComparing(node -> -node.kibibytes()))
                .toList();
        String listed = largestFirst.stream()
                .limit(MOST_NODES_LISTED)
                .map(node -> node.host()
                        + (node.answers() ? " " + node.kibibytes() * 1024 / 1_000_000 + " MB" : " does not answer"))
                .collect(Collectors.joining(", "));
        int others = nodes.size() - MOST_NODES_LISTED;
        String rest = others > 0 ? ", and " + others + " nodes with less" : "";
        return nodes.isEmpty() ? "" : "  memory: " + listed + rest + "\n";
    }

    static Map<String, List<RankView>> groups(List<RankView> ranks, Function<RankView, String> key) {
        return ranks.stream().collect(Collectors.groupingBy(key, LinkedHashMap::new, Collectors.toList()));
    }

    static String describe(List<RankView> ranks) {
        List<String> hosts = ranks.stream().map(RankView::host).distinct().toList();
        return numbersOf(ranks).describe("rank") + " on " + ShortList.of(hosts, HOSTS_NAMED);
    }

    static RangeSet numbersOf(List<RankView> ranks) {
        return RangeSet.of(ranks.stream().map(RankView::rank).toList());
    }

    static String nameOfStep(int number) {
        return number == 0 ? "" : "step " + number + ": ";
    }
}
