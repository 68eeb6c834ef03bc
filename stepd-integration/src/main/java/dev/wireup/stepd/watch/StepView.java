package dev.wireup.stepd.watch;

import dev.wireup.tree.RangeSet;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;

/**
 * One step as its nodes see it now.
 *
 * @param awaited the ranks that the longest wait is for
 * @param place where the others wait, as in "in a fence"; or empty
 * @param exact false where libpmix hides which of a node's ranks have come
 */
public record StepView(
        int number,
        int size,
        List<RankView> ranks,
        List<Node> nodes,
        RangeSet awaited,
        String place,
        long waitedMillis,
        boolean exact) {
    private static final int HOSTS_NAMED = 8;

    /** The memory is the PSS of its ranks, if that was asked for. */
    public record Node(String host, boolean answers, long kibibytes) {}

    /** As in "rank 1 on a; ranks 4-5 on c". */
    public String describeAwaited() {
        return (exact ? "" : "some of ") + describe(awaited);
    }

    /** Those that the awaited ranks keep waiting, as far as they are of this step. */
    public RangeSet waiting() {
        boolean inFence = ranks.stream().anyMatch(rank -> rank.state() == RankView.State.IN_A_FENCE);
        return RangeSet.of(ranks.stream()
                        .filter(rank ->
                                rank.state() == (inFence ? RankView.State.IN_A_FENCE : RankView.State.INITIALISED))
                        .map(RankView::rank)
                        .toList())
                .without(awaited);
    }

    public String describe(RangeSet some) {
        var byHost = new LinkedHashMap<String, List<Integer>>();
        for (RankView rank : ranks) {
            if (some.contains(rank.rank())) {
                String remark = rank.state() == RankView.State.UNKNOWN ? " (which does not answer)" : "";
                byHost.computeIfAbsent(rank.host() + remark, host -> new ArrayList<>())
                        .add(rank.rank());
            }
        }
        String named = byHost.entrySet().stream()
                .limit(HOSTS_NAMED)
                .map(host -> RangeSet.of(host.getValue()).describe("rank") + " on " + host.getKey())
                .collect(Collectors.joining("; "));
        int others = byHost.size() - HOSTS_NAMED;
        return named + (others > 0 ? "; and ranks on " + others + " more hosts" : "");
    }
}
