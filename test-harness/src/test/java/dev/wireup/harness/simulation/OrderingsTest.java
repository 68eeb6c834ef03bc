package dev.wireup.harness.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** A simulation. {@code scripts/simulate} runs more orderings, or replays one. */
class OrderingsTest {
    @Test
    void everyOrderingKeepsEveryInvariant() {
        long first = Long.getLong("orderings.from", 0);
        for (long seed = first; seed < first + Long.getLong("orderings", 2000); seed++) {
            String replay = "scripts/simulate 1 " + seed + " replays this";
            Ordering run;
            try {
                run = new Ordering(seed);
            } catch (RuntimeException e) {
                throw new AssertionError(replay, e);
            }
            for (Invariant invariant : Invariant.values()) {
                assertThat(invariant.violations(run).toList())
                        .as("%s, with %s at rank %d; %s", invariant, run.fault, run.culprit, replay)
                        .isEmpty();
            }
        }
    }

    @Test
    void aSeedReplaysTheSameRun() {
        for (long seed = 0; seed < 30; seed++) {
            var once = new Ordering(seed);
            var again = new Ordering(seed);
            assertThat(again.cluster.clock.nanos()).isEqualTo(once.cluster.clock.nanos());
            assertThat(again.cluster.verdicts()).isEqualTo(once.cluster.verdicts());
        }
    }
}
