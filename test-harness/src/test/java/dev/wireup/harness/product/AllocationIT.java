package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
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
    void aPoolServesTheAllocationInOneStepAndLeavesRoomForSrun() throws Exception {
        write("jobs", """
                for i in 1 2; do WIREUP_JAVA=/absent mpiexec --pmi pmi printenv SLURMD_NODENAME || exit; done
                srun printenv SLURM_STEP_ID
                CUDA_VISIBLE_DEVICES=7 mpiexec --pmi pmi -n 1 true
                wireup pool list | grep "^$WIREUP_POOL:" | grep -o 'other GPUs'
                """);

        run("salloc -Q -N 2 wireup pool run --warm-up 0 -iface lo -- sh jobs")
                .printed("n1", "n2", "n1", "n2", "1", "1", "other GPUs");
    }

    @Test
    @Tag("slow")
    @ResourceLock("auto")
    void eachAllocationGetsAnAutomaticPoolOnItsOwnNodes() throws Exception {
        String job = "mpiexec -iface lo -ppn 1 --pmi pmi printenv SLURMD_NODENAME";
        write("jobs", job + " >/dev/null; " + AutomaticPoolIT.untilWarm(job) + """
                touch $SLURM_JOB_ID.warm; until [ $(ls *.warm | wc -l) = 2 ]; do sleep 0.1; done
                wireup pool stop --name auto
                """);

        run(AutomaticPoolIT.variables() + "for i in 1 2; do salloc -Q -N 2 --exclusive sh jobs & done; wait")
                .printed("n1", "n2", "n3", "n4");
    }

    @Test
    @Tag("slow")
    @ResourceLock("auto")
    void anAutomaticPoolSendsNoVariableThatItsFirstJobKeptBack() throws Exception {
        // The rank's parent is the shepherd, above which are the daemon's JVM and its keeper.
        write(
                "look",
                "up() { cut -d' ' -f4 /proc/$1/stat; }\n"
                        + "grep -zo -e ^PASSED -e ^PRIVATE /proc/$(up $(up $PPID))/environ | tr '\\0' '\\n'");
        String job = "mpiexec -iface lo -ppn 1 --pmi pmi ";
        write(
                "jobs",
                "PASSED=1 PRIVATE=1 " + job + "-genvlist PASSED true; " + AutomaticPoolIT.untilWarm(job + "sh look")
                        + "wireup pool stop --name auto");

        run(AutomaticPoolIT.variables() + "salloc -Q -N 2 sh jobs").printed("PASSED", "PASSED");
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
                "trap 'echo USR1' USR1; trap 'exit 0' USR2; touch"
                        + " up$PMI_RANK; while :; do read -t 0.05 -u $PMI_FD; done");
        write("job", "#!/bin/sh\nexec mpiexec -iface lo bash rank\n");

        run("""
        id=$(sbatch --parsable -N 2 -o out job); until [ -e up0 -a -e up1 ]; do sleep 0.1; done
        scancel -s USR1 $id; until [ $(wc -l <out) -ge 2 ]; do sleep 0.1; done
        scancel -b -s USR2 $id; while squeue -h | grep -q .; do sleep 0.1; done; cat out
        """).printed("USR1", "USR1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        -N 2 | scancel $id
        -N 1 -n 2 | scancel $id
        -N 2 | scontrol update job $id TimeLimit=0:01 EndTime=now+1
        """)
    @Tag("slow")
    void aCancelledJobEndsAndBlamesNoRank(String size, String blow) throws Exception {
        write(
                "job",
                "#!/bin/sh\nexec mpiexec -iface lo --report report sh -c 'setsid sleep 100 & touch"
                        + " up$PMI_RANK; wait'\n");

        Result result =
                run("id=$(sbatch --parsable " + size + " -o out job); until [ -e up0 -a -e up1 ]; do sleep 0.1; done; "
                        + blow + "; while squeue -h | grep -q .; do sleep 0.1; done; grep ^wireup: out");

        result.printed("wireup: Slurm ended the job with SIGTERM: it was cancelled or ran out of time");
        assertThat(Files.readString(folder.resolve("report"))).contains("\"kind\":\"interrupt\"");
    }

    @Test
    void aRankThatSomebodyElseTerminatesIsStillNamed() throws Exception {
        run("salloc -Q -N 2 mpiexec -iface lo sh -c '[ $PMI_RANK = 0 ] || kill $$; sleep 100'")
                .failed(143, "rank 1 on n2 was killed by signal 15");
        run("SLURM_JOB_ID=1 mpiexec sh -c 'kill $PPID; kill -SEGV $$'")
                .failed(139, "rank 0 on HOST was killed by signal 11");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        --ntasks-per-node=2 --gpus-per-task=1                   | 0,1     | 0,1
        -n 3 --gpus-per-task=1                                  | 0,1     | 0
        -n 3 --gpus=5                                           | 0,1,2,3 | 0
        --ntasks-per-node=2 --gpus-per-node=3 --gpu-bind=single:1 | 0,1,2   | 0,1,2
        --ntasks-per-node=2 --gres=gpu:2                        | 0,1     | 0,1
        """)
    @Tag("slow")
    void aNodesRanksSeeAllOfItsGpusInTheJob(String request, String first, String second) throws Exception {
        write("job", "#!/bin/sh\nmpiexec -iface lo sh -c 'echo $SLURMD_NODENAME $CUDA_VISIBLE_DEVICES' | sort -u\n");

        run("sbatch -Q --wait -N 2 " + request + " -o out job; cat out").printed("n1 " + first, "n2 " + second);
    }

    @Test
    void srunsOwnSettingsReachTheRanksAndNotTheDaemonsSrun() throws Exception {
        List<String> settings = List.of(
                "SLURM_SRUN_MULTI=1",
                "SRUN_OUTPUT=o",
                "SRUN_ERROR=e",
                "SRUN_INPUT=none",
                "SLURM_MEM_BIND=local",
                "SLURM_TRES_BIND=gres/gpu:per_task:1",
                "SLURM_GPU_BIND=closest",
                "SLURM_BCAST=/absent",
                "SLURM_UNBUFFEREDIO=1");
        write("srun", "#!/bin/sh\nenv >given\nexec srun \"$@\"\n");

        Result result = run("chmod +x srun; salloc -Q -N 2 env " + String.join(" ", settings)
                + " mpiexec -iface lo -launcher-exec ./srun printenv");

        assertThat(result.ok().lines()).containsAll(settings);
        assertThat(Files.readAllLines(folder.resolve("given"))).doesNotContainAnyElementsOf(settings);
    }

    @ParameterizedTest
    @CsvSource({"2, 2 0, 3 1", "1, 2 2, 3 3"})
    void slurmsNumbersAreTheRanksOwn(int nodes, String third, String fourth) throws Exception {
        write("job", "#!/bin/sh\nmpiexec -iface lo sh -c 'echo $PMI_RANK: $SLURM_PROCID $SLURM_LOCALID'\n");

        run("sbatch -Q --wait -N " + nodes + " --ntasks-per-node " + 4 / nodes + " -o out job; cat out")
                .printed("0: 0 0", "1: 1 1", "2: " + third, "3: " + fourth);
    }
}
