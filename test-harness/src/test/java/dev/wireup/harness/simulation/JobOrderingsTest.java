package dev.wireup.harness.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.protocol.Reply;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.spec.Recovery;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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

    @ParameterizedTest
    @ValueSource(strings = {"--keep-going ", "--with-ft ulfm ", "--max-restarts 3 ", "--max-restarts 5 --min-ranks 1 "})
    void aJobThatMayOutliveFaultsEndsAndSucceedsOnlyIfItHas(String recovery) throws Exception {
        long first = Long.getLong("orderings.from", 0);
        long mostOutlived = 0;
        for (long seed = first; seed < first + Long.getLong("orderings", 300); seed++) {
            try {
                mostOutlived = Math.max(mostOutlived, checkRecovery(new JobOrdering(seed, recovery)));
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("scripts/simulate 1 " + seed + " replays this: " + e.getMessage(), e);
            }
        }
        assertThat(mostOutlived).isGreaterThanOrEqualTo(Long.getLong("orderings", 300) < 300 ? 0 : 3);
    }

    /** Returns how many faults the job has outlived. */
    private static long checkRecovery(JobOrdering run) {
        Recovery recovery = run.settings.recovery();
        List<String> outlived = run.said.stream()
                .filter(line -> line.matches(".*; (the job goes on|restart \\d+ of \\d+)"))
                .toList();
        assertThat(outlived).doesNotHaveDuplicates();
        if (recovery.rule() == Recovery.Rule.RESTART) {
            assertThat(outlived).hasSizeLessThanOrEqualTo(recovery.maxRestarts());
        } else if (recovery.rule() == Recovery.Rule.KEEP_GOING && !outlived.isEmpty()) {
            assertThat(run.status).isNotZero();
        }
        if (run.status != 0) {
            assertThat(run.faults).as("the faults behind %s", run.said).isNotEmpty();
            assertThat(run.said)
                    .anyMatch(line -> line.startsWith(run.termination.cause().message()));
        } else if (recovery.rule() != Recovery.Rule.ULFM) {
            assertThat(run.doomed).as("a fault ends in success").isFalse();
        }
        assertNothingIsLeft(run);
        return outlived.size();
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
        assertNothingIsLeft(run);
    }

    private static void assertNothingIsLeft(JobOrdering run) {
        assertThat(run.root.open).as("open steps").isEmpty();
        assertThat(run.nodes)
                .as("ranks left running")
                .allMatch(node -> node.running.isEmpty() || !node.machine.isRunning());
    }
}
