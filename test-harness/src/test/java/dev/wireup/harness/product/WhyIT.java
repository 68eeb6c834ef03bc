package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.wireup.stepd.program.ProcFiles;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Each kind of hang is planted, and {@code wireup why} must lead with it. */
class WhyIT extends MpiFixture {
    private static final String TWO_NODES = "exec mpiexec --grace 0.1 -launcher fork -hosts a:2,b:2 ";
    private static final String OTHERS = "wait in MPI_Allreduce, called from step \\(mpi-hangs.c:\\d+\\)\n";
    private static final Map<String, String> PLACES = Map.of(
            "receive", "waits? in MPI_Recv, called from receive_first",
            "sleep", "is outside MPI, asleep in nap",
            "finalize", "waits in MPI_Finalize, called from leave_early",
            "stop", "is stopped in halt",
            "read", "is outside MPI, blocked reading /.*/input in read_input",
            "compute", "is outside MPI, computing in compute");

    private static String place(String kind) {
        return PLACES.get(kind) + " \\(mpi-hangs.c:\\d+\\)\n";
    }

    private String buildHangs(Mpi mpi) throws Exception {
        run("mkfifo input; " + CC + "-g " + SOURCES + "/mpi-hangs.c -o hangs " + mpi.flags())
                .ok();
        return mpi.settings() + " ";
    }

    /** A rank says that it is ready just before it hangs. */
    private void awaitAnswer(Running job, String command, String pattern) {
        await().pollInSameThread()
                .untilAsserted(() -> assertThat(ask(job, command)).matches(pattern));
    }

    private String ask(Running job, String command) throws Exception {
        return run("wireup " + command + " " + job.process().pid()).ok().stdout();
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_5", "OPEN_MPI_4"})
    void theFirstLineNamesThePlantedRanksAndTheirPlace(Mpi mpi) throws Exception {
        String launch = buildHangs(mpi) + "exec mpiexec --grace 0.1 -n 4 ./hangs ";
        for (String kind : List.of("receive", "sleep", "finalize", "stop", "read")) {
            boolean crossed = kind.equals("receive");
            Running job = start(launch + (crossed ? kind : "-") + " " + kind).awaitReady(4);

            awaitAnswer(
                    job,
                    "why",
                    (crossed ? "ranks 0-1" : "rank 1") + " on \\S+ " + place(kind)
                            + (crossed ? "ranks 2-3 " : "ranks 0,2-3 ") + OTHERS);
            job.signal("TERM").finish();
        }
    }

    @ParameterizedTest
    @MethodSource("dev.wireup.harness.product.Mpi#libraries")
    @Tag("slow")
    void everyLibraryIsSeenThroughAcrossNodesAndBehindAWrapper(Mpi mpi) throws Exception {
        Running job = start(buildHangs(mpi) + TWO_NODES + "sh -c './hangs receive - compute; true'")
                .awaitReady(4);

        awaitAnswer(
                job,
                "why",
                "rank 2 on b " + place("compute") + "rank 0 on a " + place("receive") + "ranks 1,3 " + OTHERS);
        job.signal("TERM").finish();
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_5", "OPEN_MPI_4"})
    void aPythonRankThatRaisedIsNamedWithItsException(Mpi mpi) throws Exception {
        write("job.py", """
                from mpi4py import MPI
                def solve(world):
                    if world.rank == 1:
                        raise ValueError("no mesh")
                    world.Barrier()
                print("ready", flush=True)
                solve(MPI.COMM_WORLD)
                """);
        Running job = start("PATH=$PATH:" + Needs.conda("py-spy") + "/bin " + mpi.settings() + " " + TWO_NODES
                        + mpi.python() + " job.py")
                .awaitReady(4);

        awaitAnswer(job, "why", Pattern.quote("""
                rank 1 on a waits in MPI_Finalize, after solve (job.py:4) raised ValueError: no mesh
                ranks 0,2-3 wait in MPI_Barrier, called from solve (job.py:5)
                """));
        job.signal("TERM").finish();
    }

    @Test
    void stacksAreFoldedUnlessWantedInFullAndOnlyTheStoppedRankStaysStopped() throws Exception {
        Running job =
                start(buildHangs(Mpi.MPICH_4) + TWO_NODES + "./hangs - stop").awaitReady(4);

        awaitAnswer(job, "stacks --all", "(?s)ranks 0,2-3 on a, b:\n  MPI_Allreduce\n  step .*rank 1 on a:\n.*halt.*");
        assertThat(ask(job, "stacks --all --full")).contains("(libmpich.so.12", "_start");
        assertThat(ask(job, "why --json"))
                .contains("{\"step\":0,\"ranks\":[1],\"hosts\":[\"a\"],\"activity\":\"stopped\","
                        + "\"call\":null,\"function\":\"halt\"");
        assertThat(processes())
                .filteredOn(process -> ProcFiles.stateOf(process.pid()) == 'T')
                .hasSize(1);
        job.signal("TERM").finish();
    }

    @Test
    void aRankThatHasGoneIsNamedAndWithoutToolsTheKernelsViewIsGiven() throws Exception {
        Running job = start("mkdir bare; cp /bin/sh /bin/sleep bare;" + " PATH=$PWD/bare exec " + PRODUCT
                        + "/compat/mpiexec sleep 100 : sh -c 'echo ready'")
                .awaitReady(1);

        awaitAnswer(job, "why", """
                rank 1 on \\S+ has gone \\(exited with status 0\\)
                rank 0 on \\S+ is asleep
                not all can be seen of rank 0 on \\S+: install elfutils .*
                """);
        job.signal("TERM").finish();
    }

    @Test
    void aTimeoutSaysTheSameAndTheReportHoldsIt() throws Exception {
        Result result = run(buildHangs(Mpi.OPEN_MPI_4)
                + "mpiexec -n 2 --timeout 5 --stacks-on-timeout --report report ./hangs - sleep");

        assertThat(result.stderr()).containsPattern("the ranks at the timeout:\nrank 1 on \\S+ " + place("sleep"));
        assertThat(result.status()).isEqualTo(124);
        assertThat(folder.resolve("report")).content().contains("\"why\":{\"groups\":[{\"step\":0,\"ranks\":[1],");
    }

    @Test
    void theFenceWarningLeadsWithARankThatHasFinalizedEarly() throws Exception {
        Running job = start(buildHangs(Mpi.MPICH_5) + TWO_NODES + "--fence-warning 1 ./hangs - finalize");

        await().untilAsserted(() -> assertThat(job.stderr())
                .contains(
                        "wireup: rank 1 on a is waiting in a fence of MPI_Finalize for rank 0 on a; ranks 2-3 on b ("));
        job.signal("TERM").finish();
    }
}
