package dev.wireup.supervisor.status;

import dev.wireup.stepd.watch.RankStateCollector;
import dev.wireup.stepd.watch.RankView;
import dev.wireup.stepd.watch.StepView;
import dev.wireup.tree.RangeSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/** A job's state and stacks, for a person. Ranks that are alike share a line, so that a large job fits a screen. */
public final class StatusText {
    private static final int MOST_RANKS_LISTED = 16;
    private static final int MOST_NODES_LISTED = 8;
    private static final int HOSTS_NAMED = 3;
    private static final String NO_STACK = "no stack: it has not started, or its node does not answer";

    private StatusText() {}

    public static String ofWait(StepView step) {
        return nameOf(step) + "waiting " + step.place() + " for " + step.describeAwaited() + " ("
                + step.waitedMillis() / 1000 + " s so far)";
    }

    /** Of the awaited ranks, or of all where none is awaited or {@code all} are wanted. It waits for the nodes. */
    public static String ofStacks(RankStateCollector collector, boolean all) {
        var text = new StringBuilder();
        for (StepView step : collector.snapshot(false).join()) {
            boolean everyRank = all || step.awaited().isEmpty();
            List<RankView> wanted = step.ranks().stream()
                    .filter(rank -> rank.state() != RankView.State.EXITED)
                    .filter(rank -> everyRank || step.awaited().contains(rank.rank()))
                    .toList();
            List<RankView> known = wanted.stream()
                    .filter(rank -> rank.state() != RankView.State.UNKNOWN)
                    .toList();
            Map<Integer, String> stacks =
                    collector.stacks(step.number(), numbersOf(known)).join();
            groups(wanted, rank -> stacks.getOrDefault(rank.rank(), NO_STACK))
                    .forEach((stack, ranks) -> text.append(nameOf(step) + describe(ranks) + ":\n" + stack.indent(2)));
        }
        return text.toString();
    }

    static String ofSteps(List<StepView> steps) {
        var text = new StringBuilder();
        for (StepView step : steps) {
            if (!step.awaited().isEmpty()) {
                text.append(ofWait(step)).append('\n');
            } else if (step.ranks().size() < step.size()) {
                text.append(nameOf(step) + (step.size() - step.ranks().size()) + " ranks have no daemon yet\n");
            }
            Function<RankView, String> key = step.size() <= MOST_RANKS_LISTED
                    ? rank -> Integer.toString(rank.rank())
                    : rank -> rank.state().name();
            for (List<RankView> alike : groups(step.ranks(), key).values()) {
                RankView longest = Collections.max(alike, Comparator.comparingLong(RankView::millis));
                String pid = alike.size() == 1 && longest.pid() > 0 ? ", pid " + longest.pid() : "";
                boolean waits = longest.state() == RankView.State.IN_A_FENCE;
                String state = longest.state().words() + (waits ? " for " + longest.millis() / 1000 + " s" : "");
                text.append("  " + nameOf(step) + describe(alike) + pid + ": " + state + "\n");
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

    private static Map<String, List<RankView>> groups(List<RankView> ranks, Function<RankView, String> key) {
        return ranks.stream().collect(Collectors.groupingBy(key, LinkedHashMap::new, Collectors.toList()));
    }

    private static String describe(List<RankView> ranks) {
        List<String> hosts = ranks.stream().map(RankView::host).distinct().toList();
        String named = String.join(", ", hosts.subList(0, Math.min(HOSTS_NAMED, hosts.size())));
        return numbersOf(ranks).describe("rank") + " on " + named
                + (hosts.size() > HOSTS_NAMED ? " and " + (hosts.size() - HOSTS_NAMED) + " more" : "");
    }

    private static RangeSet numbersOf(List<RankView> ranks) {
        return RangeSet.of(ranks.stream().map(RankView::rank).toList());
    }

    private static String nameOf(StepView step) {
        return step.number() == 0 ? "" : "step " + step.number() + ": ";
    }
}
