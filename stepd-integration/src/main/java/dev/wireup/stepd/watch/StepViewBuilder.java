package dev.wireup.stepd.watch;

import dev.wireup.agent.root.RootCore;
import dev.wireup.agent.step.Layout;
import dev.wireup.tree.RangeSet;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts the nodes' answers about a step together, and works out whom its ranks wait for. */
final class StepViewBuilder {
    private final RootCore core;
    private final int id;
    private final List<RankView> ranks = new ArrayList<>();
    private final List<StepView.Node> nodes = new ArrayList<>();
    private boolean meetingInInit;

    StepViewBuilder(RootCore core, Map<Integer, WatchMessage.Ranks> answers) {
        this.core = core;
        id = core.identity().id();
        RangeSet runningMembers = core.runningMembers();
        for (Layout.Node node : core.layout().nodes()) {
            boolean running = runningMembers.contains(node.member());
            WatchMessage.Ranks answer =
                    answers.getOrDefault(node.member(), new WatchMessage.Ranks(false, List.of(), 0));
            meetingInInit |= answer.meetingInInit();
            ranks.addAll(answer.views());
            if (answer.views().isEmpty()) {
                RankView.State state = running ? RankView.State.UNKNOWN : RankView.State.EXITED;
                node.ranks().toBits().stream().forEach(rank -> ranks.add(new RankView(rank, node.host(), 0, state, 0)));
            }
            nodes.add(
                    new StepView.Node(node.host(), answers.containsKey(node.member()) || !running, answer.kibibytes()));
        }
        ranks.sort(Comparator.comparingInt(RankView::rank));
    }

    /** Those who wait for this step's ranks may be of any step of the job. */
    StepView build(int number, Collection<StepViewBuilder> job) {
        RootCore.Wait wait = core.oldestWait().orElse(null);
        Set<Integer> ids = wait == null ? Set.of(id) : wait.collective().steps();
        List<StepViewBuilder> involved =
                job.stream().filter(step -> ids.contains(step.id)).toList();
        List<RankView> awaited = awaitedIn(wait).toList();
        boolean hidden = wait != null && wait.collective().isOfPmix();
        boolean exact = !hidden
                || involved.stream().flatMap(step -> step.awaitedIn(wait)).count() == 1;
        // Some libraries meet in MPI_Init where the agent cannot see. They wait there for whoever has not spoken yet.
        List<RankView> silent = ranks.stream()
                .filter(rank -> rank.state().compareTo(RankView.State.INITIALISED) < 0)
                .toList();
        if (meetingInInit && !silent.isEmpty() && (wait == null || hidden)) {
            awaited = silent;
            exact = true;
        }
        RankView.State waiting = wait == null ? RankView.State.INITIALISED : RankView.State.IN_A_FENCE;
        long waited = involved.stream()
                .flatMap(step -> step.ranks.stream())
                .filter(rank -> rank.state() == waiting)
                .mapToLong(RankView::millis)
                .max()
                .orElse(0);
        String place = awaited.isEmpty()
                ? ""
                : wait == null ? "in MPI_Init" : wait.collective().place();
        RangeSet numbers = RangeSet.of(awaited.stream().map(RankView::rank).toList());
        return new StepView(number, core.identity().size(), ranks, nodes, numbers, place, waited, exact);
    }

    private Stream<RankView> awaitedIn(RootCore.@Nullable Wait wait) {
        var suspects = new BitSet();
        for (Layout.Node node : core.layout().nodes()) {
            if (wait != null && wait.nodes().contains(node.member())) {
                suspects.or(node.ranks().within(wait.collective().ranksOf(id)).toBits());
            }
        }
        return ranks.stream().filter(rank -> suspects.get(rank.rank()) && rank.state() != RankView.State.IN_A_FENCE);
    }
}
