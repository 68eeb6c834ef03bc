package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Dynamic processes with real libraries. */
class SpawnIT extends MpiFixture {
    private static final String FAKED = "-launcher fork -hosts a:2,b:2 ";

    /** For a rank that is a script: "spawn PROGRAM ARGUMENT". */
    private static final String SPAWN = """
        spawn() {
            printf 'mcmd=spawn\\nnprocs=1\\nexecname=%s\\nargcnt=1\\narg1=%s\\nendcmd\\n' "$@" >&$PMI_FD
                read -u $PMI_FD
            }
        """;

    /** Returns the start of a command. */
    private String with(Mpi mpi) throws Exception {
        run(CC + SOURCES + "/mpi-spawn.c -o app " + mpi.flags()).ok();
        return mpi.settings() + " ";
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_5", "MVAPICH", "MVAPICH_PMI_2", "INTEL", "OPEN_MPI_4", "OPEN_MPI_5"})
    void spawnAndSpawnMultipleWorkOnOneNodeAndAcrossNodes(Mpi mpi) throws Exception {
        String mpiexec = with(mpi) + "mpiexec ";
        run(mpiexec + "./app multiple")
                .printed(
                        "children 6",
                        "child 0 of 3 app 0: two words",
                        "child 1 of 3 app 1: k=v\\",
                        "child 2 of 3 app 1: k=v\\");
        run(mpiexec + FAKED + "-n 1 ./app spawn 2 -- self spawn 1 -- self child grand")
                .printed("children 3", "children 1", "child 0 of 1 app 0: grand");
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_5", "MVAPICH", "INTEL"})
    void aSingletonSpawnsAndItsLauncherGoesWithIt(Mpi mpi) throws Exception {
        run(with(mpi) + "./app spawn 1 -- self child alone").printed("children 1", "child 0 of 1 app 0: alone");
    }

    @Test
    void aSingletonEndsWithItsChildAndTheChildWithIt() throws Exception {
        String start = with(Mpi.MPICH_5);
        assertThat(run(start + "./app spawn 1 -- self fail").stderr()).contains("wireup: in step 1 (", "status 3");
        start(start + "exec ./app spawn 1 -- sh -c 'echo ready; sleep 100'")
                .awaitReady(1)
                .signal("KILL")
                .finish();
    }

    @Test
    void infoKeysChooseTheDirectoryTheProgramAndTheHost() throws Exception {
        String mpiexec = with(Mpi.MPICH_5) + "mpiexec ";
        run("mkdir there bin; cp app bin/found; echo b >only-b").ok();

        run(mpiexec + "./app spawn 1 wdir=there path=$PWD/bin colour=red -- found child")
                .printed("children 1", "child 0 of 1 app 0: there");
        for (String key : List.of("host=b", "hosts=B:3", "hostfile=only-b")) {
            run(mpiexec + FAKED + "-n 1 ./app spawn 1 " + key + " -- self fail")
                    .failed(3, "in step 1 (" + folder + "/app), rank 0 on b exited with status 3");
        }
    }

    @Test
    void childrenTakeFreeSlotsFirstAndTheirOutputIsMarked() throws Exception {
        String mpiexec = with(Mpi.MPICH_5) + "mpiexec -l " + FAKED + "-n 1 ";

        run(mpiexec + "-outfile-pattern out.%g.%r.%h ./app spawn 4 -- self child x; grep -o '^[^ ]*' out.*")
                .printed("out.0.0.a:[0]", "out.1.0.a:[1.0]", "out.1.1.b:[1.1]", "out.1.2.b:[1.2]", "out.1.3.a:[1.3]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            3 -- ./absent            | cannot start ./absent: No such file or directory
            1 wdir=absent -- self    | /absent: No such file or directory
            1 host=c -- self         | c is not one of the job's hosts
            1 hostfile=no -- self    | cannot read '
            99999 -- self            | every host is at its limit of ranks
            """)
    void aSpawnThatCannotStartIsRefusedAndTheJobGoesOn(String spawn, String reason) throws Exception {
        Result result = run(with(Mpi.MPICH_5) + "mpiexec " + FAKED + "-n 1 ./app spawn " + spawn);

        assertThat(result.failed(0, "rank 0 cannot spawn ").stderr()).contains(reason);
        assertThat(result.lines()).containsExactly("refused");
    }

    @Test
    void theChildrenThatDidStartAreGoneWhenTheParentIsRefused() throws Exception {
        String block =
                "mcmd=spawn\\nnprocs=2\\nexecname=%s\\ntotspawns=2\\nspawnssofar=%d\\nargcnt=1\\narg1=98.7\\nendcmd\\n";
        write(
                "parent",
                "init; printf '" + block.formatted("sleep", 1) + block.formatted("./absent", 2) + "' >&$PMI_FD\n"
                        + "read -u $PMI_FD reply; echo ${reply% msg*}; pgrep -fx 'sleep 98.7'; pmi finalize");

        assertThat(run("mpiexec " + FAKED + "-n 1 bash parent")
                        .failed(0, "rank 0 cannot spawn")
                        .lines())
                .containsExactly("cmd=spawn_result rc=1");
    }

    @Test
    void aRefusalWinsOverAChildThatFailedAtOnceElsewhere() throws Exception {
        String block = "mcmd=spawn\\nnprocs=1\\nexecname=%s\\ntotspawns=2\\nspawnssofar=%d\\nendcmd\\n";
        write(
                "parent",
                "init; printf '" + block.formatted("false", 1) + block.formatted("./absent", 2)
                        + "' >&$PMI_FD; read -u $PMI_FD; pmi finalize");

        run("mpiexec " + FAKED + "-n 1 bash parent")
                .failed(0, "rank 0 cannot spawn false: rank 1 on b cannot start ./absent");
    }

    @Test
    void aChildThatIsNoMpiProgramDoesNotLeaveItsParentWaiting() throws Exception {
        run(with(Mpi.MPICH_5) + "mpiexec ./app spawn 1 -- true")
                .failed(1, "in step 1 (true), rank 0 on HOST exited without calling MPI_Init");
    }

    @Test
    void theUniverseIsTheSlotsOrTheCoresUnlessItIsGiven() throws Exception {
        String settings = with(Mpi.MPICH_5);
        run(settings + "mpiexec " + FAKED + "-n 1 ./app universe").printed("universe 4");
        run(settings + "taskset -c 0 mpiexec ./app universe").printed("universe 1");
        run(settings + "MPIEXEC_UNIVERSE_SIZE=9 mpiexec ./app universe").printed("universe 9");
        run(settings + "mpiexec -usize 1 -n 2 ./app universe").printed("universe 2");
        run(settings + "mpiexec -usize infinite ./app universe").printed("universe -1");
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_5", "OPEN_MPI_5"})
    void aChildsUniverseHasRoomForTheWholeJob(Mpi mpi) throws Exception {
        run(with(mpi) + "mpiexec -usize 2 ./app spawn 2 -- self universe").printed("children 3", "universe 3");
    }

    @Test
    void aChildsFileThatIsDeletedDoesNotTakeALaterChildsOutput() throws Exception {
        write("parent", SPAWN + """
            init; spawn echo one; until [ -s out.1 ]; do sleep 0.1; done; rm out.1
            spawn echo two; spawn echo three; pmi finalize
            """);

        run("echo old >out.3; mpiexec -outfile-pattern out.%g bash parent; grep . out.*")
                .printed("out.2:two", "out.3:three");
    }

    @Test
    void childrenThatShareAFileEmptyItOnce() throws Exception {
        write(
                "parent",
                SPAWN
                        + "init; spawn echo one; until grep -qs one out.b; do sleep 0.1; done;"
                        + " spawn echo two; pmi finalize");

        run("echo old >out.b; mpiexec -launcher fork -hosts a,b:2 -n 1 -outfile-pattern out.%h"
                        + " --output-filename all bash parent; cat out.b all/[23]/*/stdout")
                .printed("one", "two", "one", "two");
    }

    @Test
    void aChildIsBoundWhereARankHasEnded() throws Exception {
        write("cpus", "#!/bin/sh\ngrep Cpus_allowed_list /proc/self/status >$1\n");
        write("rank", SPAWN + """
            init; ./cpus of$PMI_RANK
            [ $PMI_RANK = 1 ] || { pmi finalize; exit; }
            until wireup status $JOB | grep -q 'rank 0 .*exited'; do sleep 0.1; done
            spawn ./cpus child; pmi finalize
            """);

        run("chmod +x cpus; (JOB=$BASHPID exec mpiexec -n 2 --bind-to hwthread bash rank) && cmp of0 child")
                .printed();
    }

    @ParameterizedTest
    @ValueSource(strings = {"slow", "interpreter"})
    void aSpawnThatHangsOnItsProgramsFileDoesNotHoldUpTheJobsEnd(String held) throws Exception {
        run(CC + SOURCES
                        + "/hold-lease.c -o hold; cp /bin/sh interpreter; echo"
                        + " \"#!$PWD/interpreter\" >slow; chmod +x slow")
                .ok();
        write("parent", SPAWN.replace("nprocs=1", "nprocs=20") + "init; spawn ./slow x");
        Running lease = start("exec ./hold " + held).awaitReady(1);
        Running job = start("exec mpiexec bash parent");
        lease.readUntil("opened");

        // The kernel breaks a lease after 45 s, and the job would then have started its children.
        job.signal("TERM");
        await().until(() -> !job.process().isAlive());

        job.finish().failed(143, "the job on HOST was ended by SIGTERM");
        lease.finish();
    }

    @Test
    void mpi4pysPoolRuns() throws Exception {
        write("pool.py", """
                from mpi4py.futures import MPIPoolExecutor
                if __name__ == '__main__':
                    with MPIPoolExecutor() as pool:
                        print(pool.num_workers, list(pool.map(abs, [-1, -2, -3])))
                """);
        run(Mpi.MPICH_5.settings() + "mpiexec " + FAKED + "-n 1 " + Needs.conda("mpich5") + "/bin/python pool.py")
                .printed("3 [1, 2, 3]");
    }

    @Test
    void separateJobsOfOneUserMeetThroughANameserver() throws Exception {
        // Over UCX, MPICH 5's address may not fit in a port's name.
        String settings = with(Mpi.MPICH_5) + "MPIR_CVAR_CH4_NETMOD=ofi ";
        Running server = start("exec wireup nameserver");
        String address = server.readUntil("\n").strip();
        String mpiexec = "mpiexec -nameserver " + address;
        String lookUp = mpiexec + " bash -c 'init; pmi lookup_name service=harbour; echo $REPLY; pmi finalize'";

        Running accepting = start(settings + mpiexec + " ./app accept").awaitReady(1);
        run("mkdir other; HOME=$PWD/other " + lookUp).failed(1, "you run no nameserver at " + address);
        run("echo guess >other/.wireup-nameserver-" + address.split(":")[1] + "-0; HOME=$PWD/other " + lookUp)
                .failed(1, "cannot reach the nameserver");
        run("stat -c %a .wireup-nameserver-*").printed("600");
        run(settings + mpiexec + " ./app connect").printed("met 1");
        accepting.finish().printed("met 1");

        run(lookUp).printed("cmd=lookup_result rc=1 msg=name_not_found");
        Running outliving = start(
                        mpiexec + " sh -c 'echo $$ ready; until grep -q . said; do sleep 0.05; done' 2>said; cat said")
                .awaitReady(1);
        server.signal("TERM").finish().ok();
        assertThat(outliving.finish().stdout()).contains("wireup: lost the nameserver, and with it the job's names: ");
        assertThat(folder).isDirectoryNotContaining("glob:**/.wireup-*");
    }

    /** Scripted ranks, since a real library would take minutes and has leaks of its own. */
    @ParameterizedTest
    @ValueSource(strings = {"", "-launcher fork -hosts a -outfile-pattern /dev/stdout -errfile-pattern err.%g"})
    @Tag("slow")
    void aThousandSpawnsLeaveDescriptorsAndThreadsFlat(String options) throws Exception {
        write("parent", """
                init
                for round in {1..1000}; do
                    printf 'mcmd=spawn\\nnprocs=1\\nexecname=true\\nargcnt=0\\nendcmd\\n' >&$PMI_FD
                    read -u $PMI_FD reply; [ "$reply" = 'cmd=spawn_result rc=0' ] || exit 9
                    if ((round == 100 || round == 1000)); then echo $PPID ready; read; fi
                done
                pmi finalize
                """);
        // This limit leaves a heap of 24 MiB.
        Running job = start("ulimit -n 256 -v 400000; exec mpiexec " + options + " bash parent");
        String jvm = job.readUntil(" ").strip();
        Callable<List<Integer>> use = () -> List.of(
                new File("/proc/" + jvm + "/fd").list().length, new File("/proc/" + jvm + "/task").list().length);

        job.awaitReady(1);
        List<Integer> early = use.call();
        job.type("\n").awaitReady(1);

        await().until(use, late -> late.get(0) <= early.get(0) && late.get(1) <= early.get(1));
        job.type("\n").finish().ok();
    }
}
