package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Jobs that go well on daemons of this machine. */
class FakedNodesIT extends MpiFixture {
    private static final String CHAIN = "mpiexec -launcher fork --tree kary:1 -hosts a,b,c ";

    @ParameterizedTest
    // The contract suite has those two.
    @EnumSource(
            mode = EnumSource.Mode.EXCLUDE,
            names = {"MPICH_5", "OPEN_MPI_5"})
    void everyLibraryIsOneWorldOnTwoNodes(Mpi mpi) throws Exception {
        run(build(mpi) + "mpiexec -launcher fork -hosts a:2,b:1 ./app world").printed(worldOf(2, 1));
    }

    @Test
    void realRanksRunWithDirectModexShareNamesAndAbort() throws Exception {
        run(build(Mpi.MPICH_5) + CHAIN + "--modex direct ./app world").printed(worldOf(1, 1, 1));
        run(build(Mpi.MPICH_5) + CHAIN + "./app names").printed("harbour#7$", "withdrawn");
        assertThat(run(build(Mpi.MPICH_5) + CHAIN + "./app abort 7")
                        .failed(7, "rank 1 on b aborted with code 7")
                        .lines())
                .hasSize(3000);
    }

    @ParameterizedTest
    @CsvSource({"flat, direct, 1", "kary:2, full, 2", "binomial, direct, 2"})
    void everyShapeCarriesEveryCard(String shape, String modex, int version) throws Exception {
        buildLoad();
        Result result =
                run("mpiexec -launcher fork -hosts 'n[1-7]:3' --map-by node --tree %s --modex %s ./load %d exchange 900"
                        .formatted(shape, modex, version));
        assertThat(result.ok().stdout()).startsWith("ok size=21 ");
    }

    @Test
    @Tag("slow")
    void sixtyFourNodesRunCorrectly() throws Exception {
        buildLoad();
        assertThat(run("mpiexec -launcher fork -hosts 'n[01-64]:2' ./load 2 exchange 200")
                        .ok()
                        .stdout())
                .startsWith("ok size=128 ");
    }

    @Test
    void aRingCrossesNodes() throws Exception {
        run(CC + SOURCES + "/pmi2-ring.c -o ring -lpmi2").ok();
        run(CHAIN + "-n 4 ./ring")
                .printed(
                        "0 of 4 between r;3 and r;1 (vector,(0,3,1),(0,1,1)) r;3 high",
                                "1 of 4 between r;0 and r;2 (vector,(0,3,1),(0,1,1)) r;1 high",
                        "2 of 4 between r;1 and r;3 (vector,(0,3,1),(0,1,1)) r;2 high",
                                "3 of 4 between r;2 and r;0 (vector,(0,3,1),(0,1,1)) r;3 high");
    }

    @Test
    void eachNodesRanksAreChildrenOfItsOwnDaemon() throws Exception {
        List<String> parents =
                run("mpiexec -l -launcher fork -hosts a:2,b -n 5 sh -c 'echo $PPID' | sort | cut -d' ' -f2")
                        .ok()
                        .lines();

        String onA = parents.get(0);
        assertThat(parents.get(2)).isNotEqualTo(onA);
        assertThat(parents).containsExactly(onA, onA, parents.get(2), onA, onA);
    }

    @Test
    void megabytesGoDownAndComeBackThroughTheLastOfAChain() throws Exception {
        run("head -c 30M /dev/urandom >data; " + CHAIN + "--stdin 2 cat <data | cmp - data")
                .ok();
    }

    @Test
    void labelledLinesStayWholeAndInOrder() throws Exception {
        List<String> lines = run(CHAIN + "-l seq 50000").ok().lines();

        assertThat(lines).hasSize(150_000);
        for (String label : List.of("[0] ", "[1] ", "[2] ")) {
            assertThat(lines.stream().filter(line -> line.startsWith(label)).toList())
                    .isEqualTo(IntStream.rangeClosed(1, 50_000)
                            .mapToObj(number -> label + number)
                            .toList());
        }
    }

    @Test
    void fencesSignalsAndAnAbortGetThroughAFloodThatNobodyReads() throws Exception {
        write("rank", """
                init; trap 'seen=1' USR1; (trap '' USR1; exec yes) &
                for round in {1..50}; do pmi barrier_in; done
                echo fenced >&2
                until [ $seen ]; do sleep 0.05; done
                trap 'echo ended >&2; exit' TERM; pmi barrier_in
                [ $PMI_RANK != 2 ] || echo cmd=abort exitcode=9 >&$PMI_FD
                wait
                """);
        Running job = start("exec " + CHAIN + "bash rank");

        await().atMost(Duration.ofMinutes(1)).until(() -> job.stderr().equals("fenced\n".repeat(3)));
        job.signal("USR1");
        await().untilAsserted(() ->
                assertThat(job.stderr().lines().filter("ended"::equals)).hasSize(3));
        job.finish().failed(9, "rank 2 on c aborted with code 9");
    }

    @Test
    void anEndingSignalReachesEveryNode() throws Exception {
        Result result = start("exec " + CHAIN + "sh -c 'trap \"echo saved; exit\" INT; echo ready; sleep 100 & wait'")
                .awaitReady(3)
                .signal("INT")
                .finish();

        assertThat(result.failed(130, "the job on HOST was ended by SIGINT").lines())
                .containsExactly("saved", "saved", "saved");
    }

    @Test
    void aProgramThatIsMissingOnTheLastOfAChainIsNamed() throws Exception {
        run(CHAIN + "-n 2 sleep 100 : -n 1 ./absent").failed(127, "rank 2 on c ");
    }

    @Test
    void busyNodesAreNotGivenUp() throws Exception {
        run(CHAIN + "-ppn 8 --node-timeout 2 bash -c 'while ((SECONDS < 6)); do :; done'")
                .ok();
    }
}
