package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** mpiexec inside a real Slurm allocation. */
class AllocationIT extends SlurmFixture {
    @ParameterizedTest
    @EnumSource(names = {"MPICH_4", "MPICH_5", "MVAPICH", "INTEL"})
    void hostsAndCountsComeFromSlurm(Mpi mpi) throws Exception {
        run(build(mpi) + "salloc -Q -N 2 --ntasks-per-node 2 mpiexec -iface lo ./app world")
                .printed(worldOf(2, 2));
    }

    @Test
    void aBatchJobsUnevenLayoutRunsInOneStep() throws Exception {
        write("job", """
                #!/bin/bash
                echo $SLURM_TASKS_PER_NODE
                mpiexec -iface lo -l sh -c 'echo $SLURMD_NODENAME; [ $PMI_RANK != 0 ] || squeue -h -s -o %j' | sort
                """);

        run("sbatch -Q --wait -N 3 -n 4 -c 2 -o out job && cat out")
                .printed("2,1(x2)", "[0] batch", "[0] n1", "[0] wireup", "[1] n1", "[2] n2", "[3] n3");
    }

    @Test
    void aFailureNamesSlurmsNode() throws Exception {
        run("salloc -Q -N 4 mpiexec -iface lo -n 8 sh -c '[ $PMI_RANK != 6 ] || exit 5; sleep 100'")
                .failed(5, "rank 6 on n3 exited with status 5");
        run("salloc -Q -N 4 mpiexec -iface lo sh -c '[ $PMI_RANK != 1 ] || kill -KILL $PPID; sleep 100'")
                .failed(1, "lost n2 with rank 1");
    }

    @Test
    void aSignalThatSlurmSendsReachesEachRankOnce() throws Exception {
        write(
                "rank",
                "trap 'echo USR1' USR1; trap 'exit' USR2; touch"
                        + " up$PMI_RANK; while :; do read -t 0.05 -u $PMI_FD; done");
        write("job", "#!/bin/sh\nexec mpiexec -iface lo bash rank\n");

        run("""
        id=$(sbatch --parsable -N 2 -o out job); until [ -e up0 -a -e up1 ]; do sleep 0.1; done
        scancel -s USR1 $id; until [ $(wc -l <out) -ge 2 ]; do sleep 0.1; done
        scancel -b -s USR2 $id; while squeue -h | grep -q .; do sleep 0.1; done; cat out
        """).printed("USR1", "USR1");
    }

    @Test
    void aCancelledJobEnds() throws Exception {
        write("job", "#!/bin/sh\nexec mpiexec -iface lo sh -c 'setsid sleep 100 & touch up$PMI_RANK; wait'\n");

        Result result = run("id=$(sbatch --parsable -N 2 -o out job); until [ -e up0 -a -e up1 ]; do sleep"
                + " 0.1; done; scancel $id; while squeue -h | grep -q .; do sleep 0.1; done; cat out");

        assertThat(result.ok().stdout()).containsPattern("wireup: .*(SIGTERM|signal 15)");
    }
}
