package dev.wireup.harness.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.agent.step.Exit;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.StepRules;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import dev.wireup.tree.Shape;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.assertj.core.groups.Tuple;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A simulation of single stories: each seed replays one order of events. */
class StepPropertiesTest {
    private static final int SIZE = 7;
    private static final int ROUNDS = 4;
    private static final Duration AMPLE = Duration.ofSeconds(10);

    private final List<Reply> gets = new ArrayList<>();

    private SimulatedCluster cluster;

    static IntStream seeds() {
        return IntStream.range(0, 60);
    }

    private void start(int seed) {
        var rules = new StepRules(Duration.ofMinutes(1), Duration.ZERO, false);
        cluster = new SimulatedCluster(new Random(seed), 1 + seed % 4, SIZE, new Shape(2), rules);
        for (int rank = 0; rank < SIZE; rank++) {
            cluster.request(rank, new Request.Init(1, 1), reply -> {});
        }
    }

    /** Fences until round {@code last}, and then does {@code end}. */
    private void exchange(int rank, int round, int last, Runnable end) {
        if (round == last) {
            end.run();
            return;
        }
        cluster.request(rank, new Request.Fence(null), released -> exchange(rank, round + 1, last, end));
    }

    private Runnable cleanEnd(int rank) {
        return () -> cluster.request(rank, Request.Simple.FINALIZE, reply -> cluster.exit(rank, new Exit(0, 0)));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void theRankThatLeavesEarlyIsBlamedOnceAndWithItsOwnStatus(int seed) {
        start(seed);
        int culprit = seed % SIZE;
        int way = seed % 5;
        Runnable leave = switch (way) {
            case 0 -> cleanEnd(culprit);
            case 1 -> () -> cluster.hangUp(culprit);
            case 2 -> () -> cluster.exit(culprit, new Exit(0, 0));
            case 3 -> () -> cluster.request(culprit, new Request.Abort(256, ""), reply -> {});
            default ->
                () -> {
                    cluster.hangUp(culprit);
                    cluster.clock.schedule(Duration.ofSeconds(1), () -> cluster.exit(culprit, new Exit(9, 0)));
                };
        };
        for (int rank = 0; rank < SIZE; rank++) {
            exchange(rank, 0, rank == culprit ? seed % ROUNDS : ROUNDS, rank == culprit ? leave : cleanEnd(rank));
        }

        cluster.runFor(AMPLE);

        String what = List.of(
                        "exited while other ranks were waiting for it in a fence",
                        "closed its PMI socket while other ranks were waiting for it in a fence",
                        "exited without calling MPI_Finalize",
                        "aborted with code 256",
                        "exited with status 9")
                .get(way);
        assertThat(cluster.verdicts())
                .containsExactly(
                        (way == 4 ? 9 : 1) + ": rank " + culprit + " on n" + culprit % (1 + seed % 4) + " " + what);
    }

    /** Finalizes, and after the pause runs a second program of two fences. */
    private Runnable again(int rank, Duration pause) {
        Runnable second =
                () -> cluster.request(rank, new Request.Init(1, 1), reply -> exchange(rank, 0, 2, cleanEnd(rank)));
        return () -> cluster.request(rank, Request.Simple.FINALIZE, reply -> cluster.clock.schedule(pause, second));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aRankMayTakeItsTimeBetweenTwoProgramsButMayNotLeaveAFenceOrAProgramOut(int seed) {
        start(seed);
        int odd = seed % SIZE;
        int way = seed / 4 % 3;
        for (int rank = 0; rank < SIZE; rank++) {
            if (rank != odd) {
                exchange(rank, 0, 2, again(rank, Duration.ZERO));
            } else if (way == 0) {
                exchange(rank, 0, 2, again(rank, Duration.ofSeconds(5)));
            } else {
                exchange(rank, 0, way == 1 ? 2 : 1, way == 1 ? cleanEnd(rank) : again(rank, Duration.ZERO));
            }
        }

        cluster.runFor(AMPLE);

        String blame = "1: rank " + odd + " on n" + odd % (1 + seed % 4) + (way == 1 ? " exited" : " finalized")
                + " while other ranks were waiting for it in a fence";
        assertThat(cluster.verdicts()).isEqualTo(way == 0 ? List.of() : List.of(blame));
    }

    @Test
    void aRankThatDiedFirstIsBlamedEvenIfAPeersAbortArrivesBeforeItsStatus() {
        start(1);
        cluster.runFor(Duration.ofSeconds(1));
        cluster.hangUp(3);
        cluster.runFor(Duration.ofMillis(80));
        cluster.request(0, new Request.Abort(15, "peer lost"), reply -> {});
        cluster.runFor(Duration.ofMillis(80));
        cluster.exit(3, new Exit(42, 0));

        cluster.runFor(AMPLE);

        assertThat(cluster.verdicts()).containsExactly("42: rank 3 on n1 exited with status 42");
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void whatFollowsFromADeathIsNeverTheCauseWhicheverNewsComesFirst(int seed) {
        start(seed);
        cluster.runFor(Duration.ofSeconds(1));
        int victim = seed % SIZE;
        Exit death = List.of(new Exit(0, 9), new Exit(0, 11), new Exit(139, 0), new Exit(0, 6), new Exit(3, 0))
                .get(seed % 5);

        cluster.kill(victim, death, cluster.someDelay().multipliedBy(20));
        cluster.request((victim + 1) % SIZE, new Request.Abort(14, ""), reply -> {});
        cluster.request((victim + 2) % SIZE, new Request.Abort(15, ""), reply -> {});
        if (seed % 5 < 3) {
            cluster.kill((victim + 3) % SIZE, new Exit(1, 0), Duration.ZERO);
        }
        cluster.runFor(AMPLE);

        assertThat(cluster.failures)
                .extracting(Failure::rank, Failure::exitStatus)
                .containsExactly(Tuple.tuple(victim, death.status()));
        assertThat(cluster.ended).isTrue();
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void anAbortWhoseRankExitsAtOnceIsTheCauseOnlyIfTheProgramAskedForIt(int seed) {
        start(seed);
        cluster.runFor(Duration.ofSeconds(1));
        int code = seed % 2 == 0 ? 7 : 1_090_191;

        cluster.request(0, new Request.Abort(code, ""), reply -> {});
        cluster.kill(0, new Exit(code & 0xFF, 0), cluster.someDelay());
        cluster.kill(1, new Exit(0, 6), Duration.ofSeconds(1));
        cluster.runFor(AMPLE);

        assertThat(cluster.failures)
                .extracting(Failure::kind)
                .containsExactly(code == 7 ? Failure.Kind.ABORT : Failure.Kind.SIGNAL);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void fencesThatAreRetriedAfterTheirTimeoutsEndForAllNodesOrNone(int seed) {
        start(seed);
        cluster.runFor(Duration.ofSeconds(1));
        var random = new Random(seed);
        int[] passed = new int[cluster.nodes.size()];
        for (int node = 0; node < passed.length; node++) {
            fenceUntilPassed(node, random, passed);
        }

        cluster.runFor(Duration.ofMinutes(10));

        assertThat(cluster.verdicts()).isEmpty();
        assertThat(passed).containsOnly(ROUNDS);
    }

    private void fenceUntilPassed(int node, Random random, int[] passed) {
        cluster.clock.schedule(
                Duration.ofMillis(random.nextInt(2000)),
                () -> cluster.pmixFence(node, Duration.ofSeconds(1), good -> {
                    passed[node] += good ? 1 : 0;
                    assertThat(IntStream.of(passed).max().orElseThrow()
                                    - IntStream.of(passed).min().orElseThrow())
                            .isLessThan(2);
                    if (passed[node] < ROUNDS) {
                        fenceUntilPassed(node, random, passed);
                    }
                }));
    }

    @Test
    void aRankThatClosedItsSocketLongAgoDoesNotTakeTheBlameForALaterAbort() {
        start(1);
        cluster.hangUp(3);
        cluster.clock.schedule(Duration.ofSeconds(3), () -> cluster.request(0, new Request.Abort(15, ""), reply -> {}));
        cluster.clock.schedule(Duration.ofMillis(3100), () -> cluster.exit(3, new Exit(42, 0)));

        cluster.runFor(AMPLE);

        assertThat(cluster.verdicts()).containsExactly("15: rank 0 on n0 aborted with code 15");
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aRankThatEntersAFenceAndLeavesWithoutWaitingIsNotMissedInIt(int seed) {
        start(seed);
        for (int rank = 0; rank < SIZE; rank++) {
            cluster.request(rank, new Request.Fence(null), reply -> {});
            cleanEnd(rank).run();
        }

        cluster.runFor(AMPLE);

        assertThat(cluster.ended).isTrue();
        assertThat(cluster.verdicts()).isEmpty();
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void nodesAgreeOnAKeyThatSeveralRanksPut(int seed) {
        start(seed);
        for (int each = 0; each < SIZE; each++) {
            int rank = each;
            cluster.request(rank, new Request.Put("", "leader", "rank " + rank), reply -> {});
            cluster.request(
                    rank,
                    new Request.Fence(null),
                    done -> cluster.request(rank, new Request.Get("", "leader"), gets::add));
        }

        cluster.runFor(AMPLE);

        assertThat(gets).hasSize(SIZE).containsOnly(gets.get(0)).doesNotContain(Reply.Simple.MISSING);
    }
}
