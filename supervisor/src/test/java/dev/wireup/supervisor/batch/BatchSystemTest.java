package dev.wireup.supervisor.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

class BatchSystemTest {
    private static final UserFiles NODE_FILE = (path, limit) -> "p1\np1\np2\n";
    private static final Map<String, String> SLURM = Map.of(
            "SLURM_JOB_ID",
            "7",
            "SLURM_JOB_NODELIST",
            "n[1-3]",
            "SLURM_TASKS_PER_NODE",
            "2(x2),1",
            "SLURMD_NODENAME",
            "n2",
            "SLURM_MEM_BIND",
            "local",
            "PBS_NODEFILE",
            "nodes");

    @Test
    void outsideAnySystemNothingIsChangedOrBlamed() throws UsageException {
        BatchSystem none = BatchSystem.of(Map.of("HOME", "/"));
        var variables = new HashMap<String, String>();
        none.setNodeVariables(variables);
        none.setRankVariables(variables, 3, 1);

        assertThat(variables).isEmpty();
        assertThat(none.signalsRanks()).isFalse();
        assertThat(none.cancellationBehindExit(Signal.TERM.number())).isEmpty();
        assertThat(BatchSystem.defaultHosts(Map.of(), NODE_FILE).isEmpty()).isTrue();
    }

    @Test
    void slurmWinsOverThePbsVariableThatItImitates() throws UsageException {
        assertThat(BatchSystem.of(SLURM).jobId()).isEqualTo("7");
        assertThat(BatchSystem.of(SLURM).nodeName()).isEqualTo("n2");
        assertThat(BatchSystem.defaultHosts(SLURM, NODE_FILE).hostCount()).isEqualTo(3);
    }

    @Test
    void pbsGivesTheHostsThatSlurmDoesNot() throws UsageException {
        HostList hosts = BatchSystem.defaultHosts(Map.of("SLURM_JOB_ID", "7", "PBS_NODEFILE", "nodes"), NODE_FILE);

        assertThat(hosts.hostCount()).isEqualTo(2);
        assertThat(BatchSystem.of(Map.of("PBS_NODEFILE", "nodes")).launchProgram())
                .isEmpty();
    }

    @Test
    void aHeterogeneousSlurmJobGivesNoDefaultHosts() {
        assertThatThrownBy(() -> BatchSystem.defaultHosts(Map.of("SLURM_HET_SIZE", "2"), NODE_FILE))
                .hasMessageContaining("heterogeneous");
    }

    @Test
    void aRankUnderSlurmGetsItsOwnNodeAndNumbers() {
        var variables =
                new HashMap<>(Map.of("SLURM_JOB_ID", "7", "SLURMD_NODENAME", "n1", "CUDA_VISIBLE_DEVICES", "0"));
        BatchSystem.of(SLURM).setNodeVariables(variables);
        BatchSystem.of(SLURM).setRankVariables(variables, 3, 1);

        assertThat(variables)
                .isEqualTo(Map.of(
                        "SLURM_JOB_ID", "7", "SLURMD_NODENAME", "n2", "SLURM_PROCID", "3", "SLURM_LOCALID", "1"));
    }

    @Test
    void srunGetsNoVariableThatIsMeantForTheRanksAndItsFailuresAreRead() {
        BatchSystem slurm = BatchSystem.of(SLURM);

        assertThat(slurm.launchEnvironment()).containsKey("SLURM_JOB_ID").doesNotContainKey("SLURM_MEM_BIND");
        assertThat(slurm.failedHostIn("hello\nsrun: error: n3: task 2: Exited with exit code 1\n"))
                .contains("n3");
        assertThat(slurm.failedHostIn("srun: job 7 is waiting\n")).isEmpty();
    }

    @Test
    void slurmsSignalIsNamedAsTheCause() {
        BatchSystem slurm = BatchSystem.of(SLURM);

        assertThat(slurm.endedBy(Signal.TERM, "n2").message()).contains("cancelled");
        assertThat(slurm.endedBy(Signal.INT, "n2").message()).isEqualTo("Slurm ended the job with SIGINT on n2");
    }
}
