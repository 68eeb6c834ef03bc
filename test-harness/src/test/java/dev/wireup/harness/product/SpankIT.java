package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.wireup.protocol.ProcessMapping;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The plugin in a real Slurm. */
class SpankIT extends PluginFixture {
    private static final String AGENTS = "dev.wireup.slurm.SlurmMain";

    @ParameterizedTest
    // The contract suite has those two.
    @EnumSource(
            mode = EnumSource.Mode.EXCLUDE,
            names = {"MPICH_5", "OPEN_MPI_5"})
    @Tag("slow")
    void everyLibraryRunsAndAborts(Mpi mpi) throws Exception {
        run(build(mpi) + SRUN + "-N 4 --ntasks-per-node 2 ./app world").printed(worldOf(2, 2, 2, 2));
        run(build(mpi) + SRUN + "-N 2 ./app abort 7").failed(7, "rank 1 on n2 aborted with code 7");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-N 2 -n 4 -m block",
                "-N 2 --ntasks-per-node 3 -m cyclic",
                "-N 3 -n 10 -m plane=2",
                "-N 3 -n 5",
                "-n 4 -m arbitrary -w n3,n1,n1,n3"
            })
    void theMappingIsWhereSlurmPutTheTasks(String layout) throws Exception {
        List<String[]> tasks = run(SRUN + layout + " bash -c 'init; pmi get kvsname=$PMI_JOBID key=PMI_process_mapping;"
                        + " echo $SLURM_PROCID $PMI_RANK $SLURMD_NODENAME ${REPLY#*value=}; pmi finalize' | sort -n")
                .ok()
                .lines()
                .stream()
                .map(line -> line.split(" "))
                .toList();

        List<String> nodes = tasks.stream().map(task -> task[2]).distinct().toList();
        String mapping = ProcessMapping.format(
                        tasks.stream().mapToInt(task -> nodes.indexOf(task[2])).toArray())
                .orElseThrow();
        assertThat(nodes).hasSizeGreaterThan(1);
        assertThat(tasks).allSatisfy(task -> assertThat(task).containsExactly(task[0], task[0], task[2], mapping));
    }

    @Test
    void anOrdinaryUsersBatchJobRunsStepsAtOnce() throws Exception {
        buildLoad();
        write("job", """
                #!/bin/bash
                echo batch $PMI_FD $(id -un)
                for step in 1 2 3; do srun --overlap --export=NONE -n 4 ./load 2 exchange 50 | cut -d' ' -f1,2 & done
                wait
                srun -N 1 -n 1 bash -c 'ps -o ruser=,user=,rgroup= --ppid $(pgrep -P $PPID wireup-slurm) | xargs'
                """);

        run("chmod 777 . tmp; setpriv --reuid nobody --regid nogroup --clear-groups"
                        + " sbatch -Q --wait --wireup -N 2 -n 4 -o out job; cat out")
                .printed("batch nobody", "ok size=4", "ok size=4", "ok size=4", "nobody nobody nogroup");
    }

    @Test
    void aStepIsUntouchedUnlessTheUserOrTheAdminAsks() throws Exception {
        String probe = "srun -Q sh -c 'echo ${PMI_RANK:-untouched}'";
        run("WIREUP_JAVA=/absent " + probe).printed("untouched");
        run("WIREUP=1 " + probe).printed("0");
        slurm.loadPlugin("default");
        run(probe).printed("0");
        run("WIREUP=0 " + probe).printed("untouched");
    }

    @Test
    void theAdminsDefaultLeavesOtherProgramsAndOurDaemonsAlone() throws Exception {
        slurm.loadPlugin("default");

        Result plain = run("srun -Q -n 2 sh -c '[ $PMI_RANK = 1 ] && exit 3; sleep 1; echo went on'");
        assertThat(plain.status()).isEqualTo(3);
        assertThat(plain.lines()).containsExactly("went on");
        assertThat(plain.stderr()).doesNotContain("wireup:");
        run("srun -Q -w n1 -N 1 -n 2 bash -c '[ $PMI_RANK = 1 ] && exit 3; init; pmi barrier_in'")
                .failed(3, "rank 1 on n1 exited with status 3");

        Running job = start("salloc -Q --wireup -N 2 mpiexec -iface lo sh -c 'echo ready; cat'")
                .awaitReady(2);
        assertThat(slurm.jvms()).isEmpty();
        job.finish().ok();
    }

    @Test
    @Tag("native")
    void anAbortWithCodeZeroFailsTheStep() throws Exception {
        run(SRUN + "-N 2 bash -c 'init; [ $PMI_RANK = 0 ] || echo cmd=abort exitcode=0 >&$PMI_FD; sleep 100'")
                .failed(1, "rank 1 on n2 aborted with code 0");
    }

    @Test
    @Tag("native")
    void aNodeWhereSlurmCannotLaunchIsNamedAndAnEarlyFailureIsNotTheAgents() throws Exception {
        Result result = run("mkdir 0; touch 1; " + SRUN + "-N 2 -o $PWD/%t/out bash -c 'init; pmi barrier_in'")
                .failed(1, "lost n2 with rank 1");
        assertThat(result.stderr()).contains("launch failed");
        run(SRUN + "-N 4 sh -c 'exit 5'").failed(5, "rank ");
    }

    @Test
    void openMpiHasSessions() throws Exception {
        assertThat(run(build(Mpi.OPEN_MPI_5) + "OMPI_MCA_pml=ob1 " + SRUN + "-N 2 ./app sessions")
                        .ok()
                        .lines())
                .containsOnly("session 0 of 2 ranks", "session 1 of 2 ranks");
    }

    @Test
    void aFenceTimeoutIsNamed() throws Exception {
        run("WIREUP_FENCE_TIMEOUT=2 " + SRUN
                        + "-N 2 --ntasks-per-node 2 bash -c"
                        + " 'init; [ $PMI_RANK -lt 2 ] || exec sleep 100; pmi barrier_in'")
                .failed(124, "timed out after 2 s");
    }

    @Test
    void anInnerStepInheritsNeitherDescriptorNorRank() throws Exception {
        run("WIREUP=1 srun -Q env WIREUP=0 srun --overlap env | grep -E '^(PMI|MPI_L|MPIR_|OMPI_COMM_W|WIREUP=)'")
                .printed("WIREUP=0");
    }

    @Test
    @Tag("native")
    void aMissingJavaAndAWrongArgumentAreNamed() throws Exception {
        assertThat(run("WIREUP_JAVA=/absent " + SRUN + "true").stderr()).contains("wireup: cannot run /absent");
        slurm.loadPlugin("java=/absent/java");
        Result result = run(SRUN + "-N 2 touch ran");
        assertThat(result.stderr())
                .containsPattern("wireup: cannot start the agent on n.: cannot run /absent/java.*the plugin's java=");
        assertThat(result.status()).isNotZero();
        assertThat(folder.resolve("ran")).doesNotExist();
        assertThat(run("WIREUP_PMI=pmx " + SRUN + "true").stderr())
                .contains("WIREUP_PMI needs 'auto', 'pmi' or 'pmix', not 'pmx'");
        slurm.loadPlugin("defualt");
        assertThat(run(SRUN + "true").stderr()).contains("an unknown argument, 'defualt'");
    }

    @ParameterizedTest
    @CsvSource({"true, the step's root", "false, lost n"})
    @Tag("native")
    void aJvmThatCrashesEndsTheStep(boolean besideSrun, String message) throws Exception {
        Running job = start(SRUN + "-N 2 sh -c 'echo ready; sleep 100'").awaitReady(2);
        List<ProcessHandle> ofSrun = job.process().descendants().toList();
        slurm.jvms().stream()
                .filter(jvm -> ofSrun.contains(jvm) == besideSrun)
                .findFirst()
                .orElseThrow()
                .destroyForcibly();

        job.finish().failed(1, message);
    }

    /** Rank 0 waits inside MPI_Init, with shared memory made, for a rank that never comes. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "scancel $job",
                "scancel $job.0",
                "kill -KILL $srun",
                "scontrol update job $job TimeLimit=0:01 EndTime=now+1"
            })
    void slurmEndsAStepAndNothingIsLeft(String blow) throws Exception {
        write("task", """
                [ $PMI_RANK = 1 ] || { echo $$ >first; exec ./app world; }
                until grep -qs ' /dev/shm/mpich_' /proc/$(cat first 2>&-)/maps; do sleep 0.1; done
                echo $SLURM_JOB_ID ready; sleep 100
                """);
        Running job = start(build(Mpi.MPICH_5) + "exec " + SRUN + "-n 2 sh task");
        String id = job.readUntil(" ");

        run("job=" + id + "; srun=" + job.process().pid() + "; " + blow).ok();

        Result ended = job.finish();
        assertThat(ended.status()).as(ended.stderr()).isGreaterThan(128);
    }

    @ParameterizedTest
    @ValueSource(strings = {"exec sleep 100", "trap \"exit 3\" TERM; sleep 100 & wait"})
    void aCancelledJobIsNoRanksFault(String wait) throws Exception {
        Running job = start("WIREUP_REPORT=report salloc -Q -N 2 " + SRUN + "bash -c 'init; echo $SLURM_JOB_ID ready; "
                + wait + "'");
        String id = job.readUntil(" ");
        job.awaitReady(2);

        run("scancel " + id).ok();

        assertThat(job.finish().stderr())
                .contains("wireup: Slurm ended the job with SIGTERM: it was cancelled or ran out of time")
                .doesNotContain("wireup: rank");
    }

    @Test
    void theAgentHasTheOomScoreOfATaskAndNotOfSlurm() throws Exception {
        // Only a machine's real root could lower it, as slurmstepd does. Any value of slurmd's shows the same.
        String slurmd = "/proc/$(cat " + slurm.configuration().resolveSibling("n1.pid") + ")/oom_score_adj";

        run("echo 500 >" + slurmd + "; " + SRUN
                        + "-w n1 sh -c 'cat /proc/$(pgrep -P $(pgrep -P $PPID wireup-slurm))/oom_score_adj'; echo 0 >"
                        + slurmd)
                .printed("0");
    }

    @Test
    void everyTaskWhoseSetUpFailsSaysWhy() throws Exception {
        slurm.loadPlugin("java=/absent/java");

        run(SRUN + "-N 1 -n 3 -e err.%t true 2>/dev/null; grep -l 'cannot start the agent' err.*")
                .printed("err.0", "err.1", "err.2");
    }

    @Test
    void aPausedReaderOfTheRootsMessagesHoldsUpNoRank() throws Exception {
        Running job = start("WIREUP_TRACE_PMI=1 " + SRUN
                + "bash -c 'init; for i in {1..3000}; do pmi get_maxes; done; touch done; pmi finalize' 2>&1");

        await().until(() -> Files.exists(folder.resolve("done")));

        assertThat(job.finish().ok().lines())
                .filteredOn(line -> line.endsWith("> get_maxes"))
                .hasSize(3000);
    }

    @Test
    void theStepsSignalsLeaveTheAgentAlone() throws Exception {
        Running job = start(SRUN
                + "bash -c 'trap \"echo ready\" USR1 USR2; trap \"echo"
                + " ready; over=1\" TERM; init; echo $SLURM_JOB_ID.0 ready;"
                + " until [ $over ]; do read -t 0.05 -u $PMI_FD; done; pmi barrier_in; pmi finalize'");
        String step = job.readUntil(" ");
        for (String signal : List.of("USR1", "USR2", "TERM")) {
            job.awaitReady(1);
            run("scancel -s " + signal + " " + step).ok();
        }
        assertThat(job.finish().status()).isZero();
    }

    @Test
    void theSecretIsInNoEnvironmentRecordOrLog() throws Exception {
        Result result = run(SRUN + "sh -c 'env; scontrol -d show job; scontrol show step; ps -ww -eo args'; cat "
                + slurm.configuration().getParent() + "/*.log");

        assertThat(result.stdout())
                .contains("PMI_FD=8", "JobId=", AGENTS, "launch task")
                .doesNotContain("wireup-ticket");
    }

    @Test
    void noNameInSharedMemoryGivesThePmixNamespaceAway() throws Exception {
        Result result = run(SRUN + "-n 1 sh -c 'echo $PMIX_NAMESPACE; echo /dev/shm/*'");

        assertThat(result.ok().lines().get(0)).startsWith("wireup-");
        assertThat(result.lines().get(1))
                .contains("/dev/shm/wireup-")
                .doesNotContain(result.lines().get(0));
    }
}
