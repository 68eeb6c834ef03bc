package dev.wireup.harness.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.protocol.Reply;
import dev.wireup.supervisor.ending.Cause;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A simulation of whole jobs. {@code scripts/simulate} runs more orderings, or replays one. */
class JobOrderingsTest {
    @Test
    void everyOrderingOfAJobEndsWithTheRightVerdictAndLeavesNothing() throws Exception {
        long first = Long.getLong("orderings.from", 0);
        for (long seed = first; seed < first + Long.getLong("orderings", 1000); seed++) {
            try {
                check(new JobOrdering(seed));
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("scripts/simulate 1 " + seed + " replays this: " + e.getMessage(), e);
            }
        }
    }

    @Test
    void theOrderingsHoldSpawnsRefusalsKillsAndSeveralFaultsAtOnce() throws Exception {
        var runs = new ArrayList<JobOrdering>();
        for (long seed = 0; seed < 400; seed++) {
            runs.add(new JobOrdering(seed));
        }

        assertThat(runs)
                .anyMatch(run -> run.status == 0 && run.root.steps.size() > 3)
                .anyMatch(run -> run.status == 0 && !run.said.isEmpty())
                .anyMatch(run -> run.faults.size() >= 3 && run.root.steps.size() > 1)
                .anyMatch(run -> run.status != 0 && run.termination.cause().step() > 0)
                .anyMatch(run -> !run.graces.isEmpty());
        assertThat(new JobOrdering(99).clock.nanos())
                .isEqualTo(runs.get(99).clock.nanos());
    }

    private static void check(JobOrdering run) {
        Cause cause = run.termination.cause();
        List<String> causesSaid = run.said.stream()
                .filter(line -> !line.contains("cannot spawn missing"))
                .toList();
        if (cause == null) {
            assertThat(run.doomed).as("a fault ends in success").isFalse();
            assertThat(run.status).isZero();
            assertThat(causesSaid).isEmpty();
            assertThat(run.wishes).allSatisfy(wish -> assertThat(wish.replies()).hasSize(1));
        } else {
            assertThat(run.faults).as("the faults behind %s", cause).anyMatch(naming -> naming.test(cause));
            assertThat(run.status).isEqualTo(cause.status()).isNotZero();
            assertThat(causesSaid).containsExactly(cause.message());
        }
        assertThat(run.wishes)
                .allSatisfy(wish -> assertThat(wish.replies())
                        .hasSizeLessThan(2)
                        .allMatch(reply -> reply instanceof Reply.Refused
                                ? wish.program().equals(JobOrdering.MISSING) || cause != null
                                : !wish.program().equals(JobOrdering.MISSING)));
        assertThat(run.graces).allMatch(grace -> grace.compareTo(run.settings.grace()) >= 0);
        assertThat(run.root.open).as("open steps").isEmpty();
        assertThat(run.nodes)
                .as("ranks left running")
                .allMatch(node -> node.running.isEmpty() || !node.machine.isRunning());
    }
}
