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
        var byHost = new LinkedHashMap<String, List<Integer>>();
        for (RankView rank : ranks) {
            if (awaited.contains(rank.rank())) {
                String remark = rank.state() == RankView.State.UNKNOWN ? " (which does not answer)" : "";
                byHost.computeIfAbsent(rank.host() + remark, host -> new ArrayList<>())
                        .add(rank.rank());
            }
        }
        String named = byHost.entrySet().stream()
                .limit(HOSTS_NAMED)
                .map(host -> RangeSet.of(host.getValue()).describe("rank") + " on " + host.getKey())
                .collect(Collectors.joining("; "));
        return (exact ? "" : "some of ")
                + named
                + (byHost.size() > HOSTS_NAMED
                        ? "; and ranks on " + (byHost.size() - HOSTS_NAMED) + " more hosts"
                        : "");
    }
}
