package dev.wireup.harness.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.agent.node.LocalRank;
import dev.wireup.agent.node.NodeCore;
import dev.wireup.agent.node.PmixCollectives;
import dev.wireup.agent.root.NameTable;
import dev.wireup.agent.root.RootCore;
import dev.wireup.agent.root.StepRegistry;
import dev.wireup.agent.step.Collective;
import dev.wireup.agent.step.Exit;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.SpawnContext;
import dev.wireup.agent.step.Stage;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.agent.step.StepRules;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Shape;
import dev.wireup.tree.member.TreeMember;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.root.TreeSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A parent of two ranks on n1 and n2, and its child of two on n2 and n3. Each seed replays one order of events. */
class CrossStepTest {
    private static final Duration AMPLE = Duration.ofMinutes(1);
    private static final Collective ALL =
            Collective.of(Collective.Kind.CONNECT, Map.of(0, RangeSet.below(2), 1, RangeSet.below(2)), "");

    private final Clock clock = new Clock();
    private final List<RootCore> roots = new ArrayList<>();
    private final Map<Integer, PmixCollectives> servers = new TreeMap<>();
    private final List<String> heard = new ArrayList<>();
    private final List<Runnable> exits = new ArrayList<>();

    static IntStream seeds() {
        return IntStream.range(0, 20);
    }

    private void start(int seed, Duration fenceTimeout) {
        var random = new Random(seed);
        List<Machine> machines = Machine.network(
                4, clock, (from, to, frame, deliver) -> clock.schedule(Duration.ofMillis(random.nextInt(70)), deliver));
        var tree = new TreeRoot(new TreeSettings(new Shape(1 + seed % 3), AMPLE, List.of("n1", "n2", "n3")), clock);
        machines.get(0).listen(tree::adopt);
        var members = new HashMap<Integer, TreeMember>();
        for (Machine machine : machines.subList(1, 4)) {
            var member = new TreeMember(machine, machine);
            member.join("n" + machine.index(), AMPLE);
            members.put(machine.index(), member);
            servers.put(machine.index(), new PmixCollectives(member, "n" + machine.index(), machine));
        }
        var steps = new StepRegistry(new NameTable(), tree, clock, fenceTimeout);
        var rules = new StepRules(AMPLE, fenceTimeout, false);
        for (int id = 0; id < 2; id++) {
            var step = new StepIdentity(id, "step" + id, 2);
            roots.add(new RootCore(step, rules, SpawnContext.NONE, steps, tree, clock, new Verdicts(id)));
            for (int number = 0; number < 2; number++) {
                int node = 1 + id + number;
                var rank = new LocalRank(number, 0);
                var core = new NodeCore(step, "n" + node, List.of(rank), members.get(node), clock, new Deaf());
                servers.get(node).add(core);
                core.pmix().offer(layout -> servers.values().forEach(server -> server.onLayout(step.id(), layout)));
                exits.add(() -> core.onExit(rank, new Exit(0, 0)));
            }
        }
        runFor(Duration.ofSeconds(5));
    }

    private void enter(int node, Duration timeout) throws LimitExceeded {
        assertThat(servers.get(node)
                        .enter(
                                ALL,
                                new byte[] {(byte) node},
                                timeout,
                                all -> heard.add("n" + node + " "
                                        + all.map(Arrays::toString).orElse("gave up"))))
                .isTrue();
    }

    private void runFor(Duration time) {
        clock.runUntil(() -> false, time);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aNodeThatHasGivenUpIsAwaitedAgainAndAllGetEveryBlob(int seed) throws Exception {
        start(seed, Duration.ZERO);
        enter(1, Duration.ofSeconds(1));
        runFor(AMPLE);
        enter(2, Duration.ZERO);
        enter(3, Duration.ZERO);
        runFor(AMPLE);
        assertThat(heard).containsExactly("n1 gave up");
        assertThat(roots)
                .allSatisfy(root ->
                        assertThat(root.oldestWait().orElseThrow().nodes()).hasToString("1"));

        enter(1, Duration.ZERO);
        runFor(AMPLE);

        assertThat(heard).containsExactlyInAnyOrder("n1 gave up", "n1 [1, 2, 3]", "n2 [1, 2, 3]", "n3 [1, 2, 3]");
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aRankThatHasLeftFailsItsOwnStepAndThenTheOneThatWaits(int seed) throws Exception {
        start(seed, Duration.ZERO);
        enter(1, Duration.ZERO);
        exits.get(3).run();
        runFor(AMPLE);

        String cause = "rank 1 on n3 exited while other ranks were waiting for it in a connect";
        assertThat(heard)
                .containsExactly("1: " + cause, "0: ranks were waiting in a connect for step 1, where " + cause);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aRankThatEntersAndLeavesIsNotMissed(int seed) throws Exception {
        start(seed, Duration.ZERO);
        enter(3, Duration.ZERO);
        exits.get(3).run();
        runFor(AMPLE);

        assertThat(heard).isEmpty();
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void waitingForAStepThatHasBeenClosedFails(int seed) throws Exception {
        start(seed, Duration.ZERO);
        roots.get(1).close();
        enter(1, Duration.ZERO);
        runFor(AMPLE);

        assertThat(heard)
                .containsExactly("0: ranks were waiting in a connect for ranks 0-1 of step 1, which has ended");
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void theTimeoutNamesTheMissingRanksOfEveryStep(int seed) throws Exception {
        start(seed, Duration.ofSeconds(2));
        enter(1, Duration.ZERO);
        enter(3, Duration.ZERO);
        runFor(AMPLE);

        assertThat(heard)
                .hasSize(2)
                .first()
                .isEqualTo("0: timed out after 2 s in a connect,"
                        + " waiting for rank 1 of step 0 on n2; rank 0 of step 1 on n2");
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aRoundTimesOutBeforeOneWithNoTimeoutWhichThenTakesItsPlace(int seed) throws Exception {
        start(seed, Duration.ZERO);
        enter(1, Duration.ofSeconds(2));
        enter(1, Duration.ZERO);
        enter(1, Duration.ofSeconds(1));
        runFor(AMPLE);
        assertThat(heard).containsExactly("n1 gave up", "n1 gave up");

        enter(2, Duration.ZERO);
        enter(3, Duration.ZERO);
        runFor(AMPLE);

        assertThat(heard.subList(2, heard.size()))
                .containsExactlyInAnyOrder("n1 [1, 2, 3]", "n2 [1, 2, 3]", "n3 [1, 2, 3]");
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void theJobsTimeoutEndsARoundThatFollowsTimedOnes(int seed) throws Exception {
        start(seed, Duration.ofSeconds(5));
        for (int timed = 0; timed <= seed % 3; timed++) {
            enter(1, Duration.ofSeconds(1));
        }
        enter(1, Duration.ZERO);
        runFor(AMPLE);

        assertThat(heard).startsWith("n1 gave up").anyMatch(line -> line.startsWith("0: timed out after 5 s"));
    }

    private final class Verdicts implements RootCore.Observer {
        private final int step;

        Verdicts(int step) {
            this.step = step;
        }

        @Override
        public void onFailed(Failure failure) {
            heard.add(step + ": " + failure.message());
        }

        @Override
        public void onStage(Stage stage) {}
    }

    private static final class Deaf implements NodeCore.Observer {
        @Override
        public void onJoined(boolean spawned) {}

        @Override
        public void onRejected(String reason) {}

        @Override
        public void onFailed(Failure failure) {}

        @Override
        public void onDismissed() {}
    }
}
