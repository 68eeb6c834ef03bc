package dev.wireup.stepd.watch;

import dev.wireup.agent.root.RootCore;
import dev.wireup.agent.step.Collective;
import dev.wireup.agent.step.Layout;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.RangeSet;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Puts the nodes' answers about a step together, and works out whom its ranks wait for. */
final class Census {
    private final List<RankView> ranks = new ArrayList<>();
    private final List<StepView.Node> nodes = new ArrayList<>();
    private final BitSet onAwaitedNodes = new BitSet();
    private boolean meetingInInit;

    private Census() {}

    static StepView of(int number, int size, RootCore core, Map<Integer, PayloadReader> answers) {
        var snapshot = new Census();
        Optional<RootCore.Wait> wait = core.oldestWait();
        for (Layout.Node node : core.nodes()) {
            snapshot.add(node, answers.get(node.member()), core.isRunning(node));
            if (wait.isPresent() && wait.get().nodes().contains(node.member())) {
                snapshot.onAwaitedNodes.or(
                        node.ranks().within(wait.get().collective().members()).toBits());
            }
        }
        snapshot.ranks.sort(Comparator.comparingInt(RankView::rank));
        return snapshot.view(number, size, wait.map(RootCore.Wait::collective).orElse(null));
    }

    private void add(Layout.Node node, @Nullable PayloadReader answer, boolean running) {
        List<RankView> seen = List.of();
        if (answer != null) {
            meetingInInit |= answer.flag();
            seen = answer.list(() -> RankView.read(answer, node.host()));
        }
        ranks.addAll(seen);
        if (seen.isEmpty()) {
            RankView.State state = running ? RankView.State.UNKNOWN : RankView.State.EXITED;
            node.ranks().toBits().stream().forEach(rank -> ranks.add(new RankView(rank, node.host(), 0, state, 0)));
        }
        nodes.add(new StepView.Node(node.host(), answer != null || !running, answer == null ? 0 : answer.wide()));
    }

    /** Some libraries meet in MPI_Init where the agent cannot see. They wait there for whoever has not spoken yet. */
    private StepView view(int number, int size, @Nullable Collective open) {
        List<RankView> silent = ranks.stream()
                .filter(rank -> rank.state().compareTo(RankView.State.INITIALISED) < 0)
                .toList();
        List<RankView> awaited = ranks.stream()
                .filter(rank -> onAwaitedNodes.get(rank.rank()) && rank.state() != RankView.State.IN_A_FENCE)
                .toList();
        RankView.State waiting = open == null ? RankView.State.INITIALISED : RankView.State.IN_A_FENCE;
        boolean exact = open == null || !open.isOfPmix() || awaited.size() == 1;
        if (meetingInInit && !silent.isEmpty() && (open == null || open.isOfPmix())) {
            awaited = silent;
            exact = true;
        }
        long waited = ranks.stream()
                .filter(rank -> rank.state() == waiting)
                .mapToLong(RankView::millis)
                .max()
                .orElse(0);
        String place = awaited.isEmpty() ? "" : open == null ? "in MPI_Init" : open.place();
        return new StepView(
                number,
                size,
                ranks,
                nodes,
                RangeSet.of(awaited.stream().map(RankView::rank).toList()),
                place,
                waited,
                exact);
    }
}
