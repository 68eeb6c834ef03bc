package dev.wireup.cluster.bootstrap;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.cluster.orders.DaemonEvent;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.spec.ClusterSpec.Launcher;
import dev.wireup.tree.Shape;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DaemonBootstrapTest {
    private static final Shape BINARY = new Shape(2);

    @ParameterizedTest
    @EnumSource(names = {"FORK", "SSH", "BATCH"})
    void everyDaemonJoinsAndThenQuitsWithoutBeingKilled(Launcher launcher) throws InterruptedException {
        var cluster = new FakeCluster(launcher, 20, BINARY);

        assertThat(cluster.run()).isEmpty();
        assertThat(cluster.present.cardinality()).isEqualTo(20);
        cluster.bootstrap.dismiss(() -> cluster.present);
        assertThat(cluster.running).isEmpty();
        assertThat(cluster.killed).isEmpty();
    }

    @Test
    void overSshEachDaemonIsStartedByItsParent() throws InterruptedException {
        var cluster = new FakeCluster(Launcher.SSH, 5, BINARY);

        assertThat(cluster.run()).isEmpty();
        assertThat(cluster.starters).isEqualTo(Map.of(1, 0, 2, 0, 3, 1, 4, 1, 5, 2));
        assertThat(cluster.commands.get(2))
                .startsWith("ssh")
                .containsSubsequence("n2", "/opt/wireup/bin/wireup", "stepd");
    }

    @Test
    void daemonsThatMustOutliveEachOtherShareNeitherAStarterNorTheFateOfTheirStep() throws InterruptedException {
        var overSsh = new FakeCluster(Launcher.SSH, 5, BINARY, true);
        var inSlurm = new FakeCluster(Launcher.BATCH, 5, BINARY, true);

        assertThat(overSsh.run() + inSlurm.run()).isEmpty();
        assertThat(overSsh.starters.values()).hasSize(5).containsOnly(Shape.ROOT);
        assertThat(inSlurm.commands.get(0)).startsWith("srun", "--no-kill");
    }

    @Test
    void onlyEightLoginsAreOpenAtOnceAndOnlyThoseAreBlamed() throws InterruptedException {
        var cluster = new FakeCluster(Launcher.SSH, 20, Shape.FLAT);
        cluster.daemons = member -> {};

        assertThat(cluster.run())
                .isEqualTo("cannot start the daemon on n1, n2, n3, n4, n5, n6, n7, n8: no answer within 30 s");
        cluster.bootstrap.dismiss(() -> cluster.present);
        assertThat(cluster.killed).hasSize(8);
    }

    @Test
    void aDaemonThatNeverJoinsIsNamedWithItsStarterAndNotItsChildren() throws InterruptedException {
        var cluster = new FakeCluster(Launcher.SSH, 8, BINARY);
        cluster.daemons = member -> {
            if (member == 3) {
                cluster.bootstrap.onReport(new DaemonEvent.LaunchProcessPrinted(3, "Password:"));
            } else {
                cluster.join(member, ofSeconds(1));
            }
        };

        assertThat(cluster.run())
                .isEqualTo("cannot start the daemon on n3: no answer within 30 s; Password:; it was tried from n1");
        assertThat(cluster.termination.cause()).extracting(Cause::host).isEqualTo("n3");
        assertThat(cluster.elapsed()).isBetween(ofSeconds(32), ofMillis(32_100));
    }

    @Test
    void aDaemonThatExitsFailsTheJobAtOnce() throws InterruptedException {
        var cluster = new FakeCluster(Launcher.FORK, 3, Shape.FLAT);
        cluster.exit(2, ofMillis(200), "no Java");

        assertThat(cluster.run()).isEqualTo("cannot start the daemon on n2: no Java");
        assertThat(cluster.elapsed()).isLessThan(ofSeconds(1));
    }

    @Test
    void aLoginThatEndsAfterItsDaemonHasJoinedIsOnlyRemembered() throws InterruptedException {
        var cluster = new FakeCluster(Launcher.SSH, 3, BINARY);
        cluster.exit(2, ofMillis(1500), "Connection closed");

        assertThat(cluster.run()).isEmpty();
        assertThat(cluster.bootstrap.lastWordsOf(2)).isEqualTo("Connection closed");
    }

    @Test
    void slowDaemonsHaveTheWholeTimeoutAfterEachOneThatJoins() throws InterruptedException {
        var cluster = new FakeCluster(Launcher.SSH, 4, new Shape(1));
        cluster.daemons = member -> cluster.join(member, ofSeconds(29));

        assertThat(cluster.run()).isEmpty();
        assertThat(cluster.elapsed()).isGreaterThanOrEqualTo(ofSeconds(4 * 29));
    }

    @Test
    void aTaskThatTheBatchSystemReportsIsBlamedWhileItsProgramStillRuns() throws InterruptedException {
        var cluster = new FakeCluster(Launcher.BATCH, 3, Shape.FLAT);
        cluster.mailbox.after(ofMillis(250), () -> cluster.printed.put(0, "srun: error: n2: task 1: Killed\n"));

        assertThat(cluster.run()).isEqualTo("cannot start the daemon on n2: srun: error: n2: task 1: Killed");
        assertThat(cluster.commands.get(0)).startsWith("srun").contains("--nodelist=n1,n2,n3");
        assertThat(cluster.elapsed()).isLessThan(ofSeconds(1));
    }

    @Test
    void aBatchProgramThatExitsLeavesEveryAbsentHostToBlame() throws InterruptedException {
        var cluster = new FakeCluster(Launcher.BATCH, 11, Shape.FLAT);
        cluster.daemons = member -> cluster.join(member, ofSeconds(member == 1 ? 1 : 20));
        cluster.exit(0, ofSeconds(2), "revoked");

        assertThat(cluster.run()).endsWith("on n2, n3, n4, n5, n6, n7, n8, n9 and 2 more: revoked");
    }

    @ParameterizedTest
    @EnumSource(names = {"FORK", "SSH", "BATCH"})
    void theDaemonOfASpawnFailsOnlyThatSpawn(Launcher launcher) throws InterruptedException {
        var cluster = new FakeCluster(launcher, 2, BINARY);
        var failures = new ArrayList<String>();
        cluster.run();
        cluster.daemons = member -> cluster.printed.put(member, "waiting");

        cluster.bootstrap.startLate(3, failures::add);
        cluster.mailbox.await(() -> false, ofSeconds(31));

        assertThat(failures).containsExactly("cannot start the daemon on n3: no answer within 30 s");
        assertThat(cluster.bootstrap.lastWordsOf(3)).isEqualTo("waiting");
        assertThat(cluster.termination.hasCause()).isFalse();
    }

    @Test
    void manualDaemonsAreAwaitedEvenWithoutARank() throws InterruptedException {
        var cluster = new FakeCluster(Launcher.MANUAL, 2, BINARY);
        IntStream.of(1, 2, 3).forEach(member -> cluster.join(member, ofSeconds(member)));

        assertThat(cluster.run()).isEmpty();
        assertThat(cluster.present.cardinality()).isEqualTo(3);
        assertThat(cluster.commands).isEmpty();
    }

    @Test
    void manualDaemonsShareOneTimeoutAndTheChildOfAnAbsentOneIsNotBlamed() throws InterruptedException {
        var cluster = new FakeCluster(Launcher.MANUAL, 3, BINARY);
        cluster.join(2, ofSeconds(20));
        cluster.join(3, ofSeconds(20));
        cluster.join(4, ofSeconds(40));

        assertThat(cluster.run()).isEqualTo("no daemon has joined as n1, n4 within 30 s");
    }

    @ParameterizedTest
    @EnumSource(names = {"FORK", "SSH"})
    void amongSeveralFaultsInAnyOrderOnlyFaultyHostsAreBlamed(Launcher launcher) throws InterruptedException {
        for (int seed = 0; seed < 300; seed++) {
            var random = new Random(seed);
            int nodes = 1 + random.nextInt(40);
            var cluster = new FakeCluster(
                    launcher, nodes, List.of(Shape.FLAT, BINARY, Shape.BINOMIAL).get(seed % 3));
            var faulty = new TreeSet<String>();
            cluster.daemons = member -> {
                Duration delay = ofMillis(random.nextInt(random.nextInt(8) == 0 ? 29_000 : 500));
                int fault = random.nextInt(30);
                if (fault > 1) {
                    cluster.join(member, delay);
                    return;
                }
                faulty.add("n" + member);
                if (fault == 0) {
                    cluster.exit(member, delay, "refused");
                }
            };

            String failure = cluster.run();
            assertThat(failure.isEmpty()).as("seed %d: %s", seed, failure).isEqualTo(faulty.isEmpty());
            if (!faulty.isEmpty()) {
                String blamed = failure.replaceAll("cannot start the daemon on |:.*", "");
                assertThat(blamed.split(", ", -1)).as("seed %d", seed).isSubsetOf(faulty);
            }
            cluster.bootstrap.dismiss(() -> cluster.present);
            assertThat(cluster.running).as("seed %d", seed).isEmpty();
        }
    }
}
