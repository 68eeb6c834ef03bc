package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.ServerSocket;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What a step under the plugin has in common with a job of mpiexec. */
class SrunStepsIT extends PluginFixture {
    private static final String IN_A_JOB = "salloc -Q -N 3 --ntasks-per-node 2 ";

    private static String rank(int rank, int nodeSize, int appnum) {
        return "rank=%d size=4 sum=6 node=%d app=%d".formatted(rank, nodeSize, appnum);
    }

    @ParameterizedTest
    @CsvSource({"MPICH_5, --export=NONE", "OPEN_MPI_5, --mpi=wireup"})
    @Tag("native")
    void theComponentsOfAHeterogeneousStepAreOneWorld(Mpi mpi, String option) throws Exception {
        slurm.configure("MpiDefault=wireup");

        run(build(mpi) + "salloc -Q -N 2 --ntasks-per-node 3 env -u SLURM_NTASKS_PER_NODE srun -Q " + option
                        + " -N 1 -n 1 $(which env) " + mpi.settings() + " ./app world : -N 1 -n 3 " + option
                        + " $(which env) " + mpi.settings() + " ./app world")
                .printed(rank(0, 1, 0), rank(1, 3, 1), rank(2, 3, 1), rank(3, 3, 1));
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_5", "OPEN_MPI_4"})
    void eachLineOfMultiProgIsAProgramAndOursWinsOverSlurmsPlugin(Mpi mpi) throws Exception {
        write("programs", "# the ends\n0,3 ./app world\n\n  * env\t./app world\n");

        run(build(mpi) + SRUN + "--mpi=pmi2 -N 2 --ntasks-per-node 2 --multi-prog programs")
                .printed(rank(0, 2, 0), rank(1, 2, 1), rank(2, 2, 1), rank(3, 2, 0));
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_5", "OPEN_MPI_5"})
    void ranksSpawnOnANodeThatTheirStepDoesNotUse(Mpi mpi) throws Exception {
        run(CC + SOURCES + "/mpi-spawn.c -o app " + mpi.flags() + "; mkdir \"it's\"")
                .ok();
        write("child", "#!/bin/sh\necho $SLURMD_NODENAME ${PWD##*/} \"$1\"; exec ../app quiet\n");

        run("chmod +x child; " + build(mpi) + IN_A_JOB + SRUN
                        + "-N 1 -n 1 ./app spawn 2 host=n3 \"wdir=it's\" -- $PWD/child 'a  $b'")
                .printed("n3 it's a  $b", "n3 it's a  $b", "children 3");
    }

    @Test
    void aSpawnThatCannotStartIsRefusedAndAChildThatFailsEndsTheJob() throws Exception {
        run(CC + SOURCES + "/mpi-spawn.c -o app " + Mpi.MPICH_5.flags()).ok();
        String spawn = build(Mpi.MPICH_5) + SRUN + "./app spawn 1 -- ";

        Result refused = run(spawn + "./absent");
        assertThat(refused.lines()).containsExactly("refused");
        assertThat(refused.stderr()).contains("wireup: rank 0 cannot spawn ./absent: there is no such program");
        run(spawn + "self fail").failed(3, "in step 1 (" + folder + "/app), rank 0 on n1 exited with status 3");
    }

    @Test
    void aPoolOfPythonWorkersFillsTheUniverseAndOutlastsItsParent() throws Exception {
        slurm.configure("MpiDefault=wireup");
        write("pool.py", """
                from mpi4py.futures import MPIPoolExecutor
                if __name__ == '__main__':
                    with MPIPoolExecutor() as pool:
                        print(pool.num_workers, list(pool.map(abs, [-1, -2, -3])))
                """);
        write("late", "#!/bin/sh\n\"$@\"; sleep 1; echo late\n");

        run(Mpi.MPICH_5.settings() + "MPIEXEC_UNIVERSE_SIZE=3 srun -Q -n 1" + Mpi.MPICH_5.python() + " pool.py")
                .printed("2 [1, 2, 3]");
        run("chmod +x late; " + CC + SOURCES + "/mpi-spawn.c -o app " + Mpi.MPICH_5.flags() + "; " + build(Mpi.MPICH_5)
                        + "srun -Q ./app spawn 1 -- ./late ./app quiet")
                .printed("children 1", "late");
    }

    @Test
    @Tag("native")
    void listenersKeepToTheSitesPorts() throws Exception {
        write("ports", """
                helpers=$(pgrep -d, -f ^%s/lib/wireup-slurm)
                ss -Hltnp | grep -E "pid=($(pgrep -d'|' -P $helpers))," | grep -v 127.0.0.1 |
                    awk '{ sub(/.*:/, "", $4); print $4 }'
                """.formatted(slurm.product()));
        String ports = SRUN + "-N 2 sh ports";
        // Below the ports of the kernel's choice, and above those of the tests' clusters.
        slurm.configure("SrunPortRange=31000-31199");
        assertThat(portsIn(run(ports))).isNotEmpty().allMatch(port -> port >= 31000 && port <= 31199);
        slurm.loadPlugin("ports=31200-31399");
        assertThat(portsIn(run(ports))).isNotEmpty().allMatch(port -> port >= 31200 && port <= 31399);

        try (var taken = new ServerSocket(0)) {
            slurm.loadPlugin("default ports=" + taken.getLocalPort());
            assertThat(run(SRUN + "true").stderr()).contains("wireup: cannot listen on any of the ports");
            run("srun -Q -N 2 echo ran").printed("ran", "ran");
        }
    }

    private static List<Integer> portsIn(Result result) {
        return result.ok().lines().stream().map(Integer::valueOf).toList();
    }

    @Test
    void aStepOutlivesAFailedRankIfThatIsWished() throws Exception {
        String tasks =
                " -n 2 bash -c 'init; [ $PMI_RANK = 0 ] || exit 3; pmi barrier_in; echo ${REPLY##* }; pmi finalize'";

        Result wished = run(SRUN + "--kill-on-bad-exit=0" + tasks);
        assertThat(wished.lines()).containsExactly("msg=a_member_has_failed");
        assertThat(wished.stderr()).containsPattern("wireup: rank 1 .*; the job goes on");
        assertThat(wished.status()).isEqualTo(3);
        assertThat(run(SRUN + "-uK0" + tasks).stderr()).contains("the job goes on");
        assertThat(run("WIREUP_WITH_FT=ulfm " + SRUN + "-K0" + tasks).status()).isZero();
    }

    @Test
    @Tag("native")
    void stderrIsPassedOnWholeAndEachRankIsMeasuredByItself() throws Exception {
        write("task", "[ $PMI_RANK = 0 ] || exit 0; big=$(head -c 30000000 /dev/zero | tr '\\0' x); seq 200000 >&2");

        run("WIREUP_REPORT=report " + SRUN + "--export=PATH -n 2 bash task 2>&1 | cmp - <(seq 200000)"
                        + " && grep -oP '\"peak_memory_bytes\": ?\\K\\d+' report | awk '{ print ($1 > 30000000) }'")
                .printed("1", "0");
    }

    @Test
    void aStepIsFoundByItsIdInSlurm() throws Exception {
        write("task", "wireup status $SLURM_JOB_ID.$SLURM_STEP_ID | grep -c 'rank 0 on n1'");

        run("salloc -Q sh -c 'srun true; " + SRUN + "sh task'").printed("1");
    }
}
