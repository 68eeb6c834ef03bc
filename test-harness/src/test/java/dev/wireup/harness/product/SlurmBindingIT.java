package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A Slurm that binds its tasks. */
@Tag("slurm")
class SlurmBindingIT extends MpiFixture {
    @AutoClose("stop")
    private static Slurm slurm;

    @BeforeAll
    static void startSlurm() throws Exception {
        slurm = new Slurm(1, "TaskPlugin=task/affinity", "MpiDefault=wireup");
        slurm.loadPlugin("");
    }

    @ParameterizedTest
    @EnumSource(names = {"OPEN_MPI_4", "OPEN_MPI_5"})
    void openMpiSplitsBoundRanksAsUnderMpiexec(Mpi mpi) throws Exception {
        run(CC + SOURCES + "/open-mpi-facts.c -o app " + mpi.flags()).ok();
        // Both share one CPU, and so every part of the machine, which ranks that are told nothing would not see.
        String cpu = run("grep -oP 'Cpus_allowed_list:\\s*\\K\\d+' /proc/self/status")
                .ok()
                .stdout()
                .strip();
        String parts = " ./app | grep ^part";
        List<String> expected = run(mpi.settings() + "taskset -c " + cpu + " mpiexec --bind-to hwthread -n 2" + parts)
                .ok()
                .lines();

        Result result = run(mpi.settings() + "SLURM_CONF=" + slurm.configuration()
                + " srun -Q --exclusive --cpu-bind=map_cpu:" + cpu + " -n 2" + parts);

        assertThat(result.ok().lines())
                .isEqualTo(expected)
                .filteredOn(line -> line.endsWith(": 2"))
                .hasSizeGreaterThan(2);
    }
}
