package dev.wireup.supervisor.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.tree.RangeSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** Nodes 0 to 2 have two ranks each, dealt in turn, and 3 and 4 are spares. */
class ReplacementNodesTest implements Nodes {
    private final Map<Integer, State> states = new HashMap<>(Map.of(0, State.UP, 1, State.LOST, 2, State.UP));

    @Override
    public State stateOf(int node) {
        return states.getOrDefault(node, State.NOT_ASKED_FOR);
    }

    @Override
    public void start(int node) {
        states.put(node, State.STARTING);
    }

    @Override
    public List<Integer> sparesFor(int node) {
        return List.of(3, 4);
    }

    private ReplacementNodes replacements(int minRanks) {
        var ranks = new TreeMap<>(Map.of(0, RangeSet.parse("0,3"), 1, RangeSet.parse("1,4"), 2, RangeSet.parse("2,5")));
        return new ReplacementNodes(
                new StepPlan(0, 6, List.of(ScriptedJob.APP.restarted(6, 0)), ranks), this, minRanks);
    }

    @Test
    void sparesAreStartedOneAtATimeUntilOneIsUp() {
        ReplacementNodes replacements = replacements(0);

        assertThat(replacements.settle()).isFalse();
        assertThat(stateOf(4)).isEqualTo(State.NOT_ASKED_FOR);
        states.put(3, State.LOST);
        assertThat(replacements.settle()).isFalse();
        states.put(4, State.UP);

        assertThat(replacements.settle()).isTrue();
        assertThat(replacements.plan(1).ranksByNode()).hasToString("{0=0,3, 2=2,5, 4=1,4}");
        assertThat(replacements.plan(1).programs().get(0).assigned()).containsEntry("WIREUP_RESTART_COUNT", "1");
        assertThat(replacements.changes()).isEqualTo("node 4 in place of node 1");
    }

    @Test
    void withoutASpareTheRanksCloseUpAndTheJobGrowsAgainWhenItCan() {
        states.putAll(Map.of(3, State.LOST, 4, State.AWAITED));
        ReplacementNodes replacements = replacements(4);

        assertThat(replacements.settle()).isTrue();
        assertThat(replacements.plan(1).ranksByNode()).hasToString("{0=0,2, 2=1,3}");
        assertThat(replacements.plan(1).programs().get(0).ranks()).isEqualTo(4);

        states.put(4, State.UP);
        assertThat(replacements.settle()).isTrue();
        assertThat(replacements.plan(2).size()).isEqualTo(6);
    }

    @Test
    void aDaemonThatMayComeBackIsAwaitedOnlyIfTheJobCannotDoWithoutIt() {
        states.putAll(Map.of(3, State.LOST, 4, State.AWAITED));
        ReplacementNodes replacements = replacements(5);

        assertThat(replacements.settle()).isFalse();
        states.put(4, State.LOST);
        assertThat(replacements.settle()).isTrue();
        assertThat(replacements.hasEnough()).isFalse();
    }
}
