package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class RealMpiIT extends MpiFixture {

    private Result run(Mpi mpi, String arguments) throws Exception {
        return run(build(mpi) + "mpiexec " + arguments);
    }

    @ParameterizedTest
    @EnumSource
    void fourRanksOfTwoProgramsAreOneWorld(Mpi mpi) throws Exception {
        run(mpi, "-n 1 ./app world : -n 3 ./app world")
                .printed(
                        "rank=0 size=4 sum=6 node=4 app=0",
                        "rank=1 size=4 sum=6 node=4 app=1",
                        "rank=2 size=4 sum=6 node=4 app=1",
                        "rank=3 size=4 sum=6 node=4 app=1");
        run(mpi, "-pmi-port -n 2 ./app world")
                .printed("rank=0 size=2 sum=1 node=2 app=0", "rank=1 size=2 sum=1 node=2 app=0");
    }

    @ParameterizedTest
    @EnumSource
    void anAbortGivesItsCodeAndItsLastWords(Mpi mpi) throws Exception {
        Result result = run(mpi, "-n 2 ./app abort 7").failed(7, "rank 1 on HOST aborted with code 7");

        assertThat(result.lines())
                .isEqualTo(IntStream.range(0, 3000)
                        .mapToObj(line -> "last words " + line)
                        .toList());
    }

    @ParameterizedTest
    @EnumSource
    void aRankThatCrashesDesertsOrNeverJoinsIsNamed(Mpi mpi) throws Exception {
        run(mpi, "-n 2 ./app crash").failed(139, "rank 1 on HOST was killed by signal 11 (SIGSEGV)");
        run(mpi, "-n 2 ./app desert").failed(1, "rank 1 on HOST exited without calling MPI_Finalize");
        run(mpi, "./app world : true").failed(1, "rank 1 on HOST exited while other ranks were waiting for it");
    }

    @ParameterizedTest
    // The others make none until every rank has come.
    @EnumSource(names = {"MPICH_5", "MVAPICH", "MVAPICH_PMI_2", "INTEL", "INTEL_OVER_LIBPMI2"})
    void sharedMemoryIsRemovedWhenAJobEndsInsideMpiInit(Mpi mpi) throws Exception {
        write(
                "late",
                "until grep -qsE ' /dev/shm/(mpich|Intel)_' /proc/$(cat first 2>&-)/maps; do sleep 0.1; done; exit 3");

        run(mpi, "sh -c 'echo $$ >first; exec ./app world' : sh late").failed(3, "rank 1 on HOST exited with status 3");
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_4", "MPICH_5", "MVAPICH", "MVAPICH_PMI_2", "OPEN_MPI_4", "OPEN_MPI_5"})
    void aNameIsPublishedAndWithdrawn(Mpi mpi) throws Exception {
        run(mpi, "-n 2 ./app names").printed("harbour#7$", "withdrawn");
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_5", "MVAPICH", "MVAPICH_PMI_2"})
    void sessionsStartTwice(Mpi mpi) throws Exception {
        run(mpi, "-n 2 ./app sessions")
                .printed(
                        "session 0 of 2 ranks", "session 0 of 2 ranks", "session 1 of 2 ranks", "session 1 of 2 ranks");
    }

    @Test
    void mpichIsAskedForKindsOfMemoryAsUnderHydra() throws Exception {
        String job = " -memory-alloc-kinds system,mpi:alloc_mem -n 1 " + Mpi.MPICH_5.python()
                + " -c 'from mpi4py import MPI; print(MPI.COMM_WORLD.Get_info()[\"mpi_memory_alloc_kinds\"])'";
        String settings = Mpi.MPICH_5.settings() + " ";

        String hydras = run(settings + Needs.conda("mpich5") + "/bin/mpiexec" + job)
                .ok()
                .stdout();

        assertThat(hydras).contains("mpi:alloc_mem");
        assertThat(run(settings + "mpiexec" + job).ok().stdout()).isEqualTo(hydras);
    }

    @Test
    void aLongRegularLayoutIsShortenedForThoseWhoRepeatItAndWholeForIntel() throws Exception {
        write("ask", """
            init; pmi get kvsname=$PMI_JOBID key=PMI_process_mapping; [ $PMI_RANK != 0 ] || echo ${REPLY#*value=}
            pmi finalize
            """);
        String mpiexec = "mpiexec --pmi pmi -launcher fork -hosts a,b -n 200 ";
        String intel = Needs.conda("impi") + "/lib/libmpi.so.12";
        String whole = "(vector" + ",(0,2,1)".repeat(100) + ")";

        run(mpiexec + "bash ask").printed("(vector,(0,2,1))");
        write("thread.py", """
        import subprocess, sys, threading
        threading.Thread(target=lambda: subprocess.run(sys.argv[1:], close_fds=False)).start()
        """);
        run(mpiexec.replace("200", "1") + "/usr/bin/python3 thread.py env LD_PRELOAD=" + intel
                        + " bash ask : -n 199 bash ask")
                .printed(whole);
    }

    @ParameterizedTest
    @ValueSource(ints = {36, 42, 48, 54, 60})
    void fewDescriptorsEitherDoForOpenMpiOrAreNamed(int limit) throws Exception {
        Result result = run("ulimit -n " + limit + "; " + build(Mpi.OPEN_MPI_4) + "mpiexec -n 4 ./app world");

        if (result.status() == 0) {
            result.printed(worldOf(4));
        } else {
            assertThat(result.failed(1, "").stderr()).contains("ulimit -");
            assertThat(result.stderr()).doesNotContain("JVM");
        }
    }

    @Test
    void mpi4pyRuns() throws Exception {
        write("sum.py", "from mpi4py.MPI import COMM_WORLD as w\nprint(w.rank, w.allreduce(w.rank + 1))\n");

        run("mpiexec -n 3 " + Needs.conda("mpich5") + "/bin/python sum.py").printed("0 6", "1 6", "2 6");
    }

    @Test
    void intelsBenchmarksRun() throws Exception {
        Result result =
                run("mpiexec -n 2 " + Needs.conda("impi") + "/bin/IMB-MPI1 -msglog 0:4 -iter 10 PingPong Allreduce");

        assertThat(result.ok().stdout()).contains("Benchmarking Allreduce", "#processes = 2", "entering MPI_Finalize");
    }

    @Test
    void slurmsLibraryGetsItsRingAttributesAndNames() throws Exception {
        run(CC + SOURCES + "/pmi2-ring.c -o ring -lpmi2 && mpiexec -n 3 ./ring")
                .printed(
                        "0 of 3 between r;2 and r;1 (vector,(0,1,3)) r;2 high",
                        "1 of 3 between r;0 and r;2 (vector,(0,1,3)) r;2 high",
                        "2 of 3 between r;1 and r;0 (vector,(0,1,3)) r;2 high");
    }

    @Test
    void theExampleRunsAndSoDoesALaunchInsideALaunch() throws Exception {
        run(CC + CHECKOUT + "/examples/hello.c -o hello " + Mpi.MPICH_4.flags()).ok();

        run("wireup run -n 4 hello | grep world").printed("One world of 4");
        run("mpirun -n 2 mpiexec -n 2 hello | grep world").printed("One world of 2", "One world of 2");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void hundredsOfRanksReadEveryCard(int version) throws Exception {
        Result result = run(CC + SOURCES + "/pmiload.c -o load && mpiexec -n 200 ./load " + version + " exchange 1000");

        assertThat(result.ok().stdout()).startsWith("ok size=200 ");
    }
}
