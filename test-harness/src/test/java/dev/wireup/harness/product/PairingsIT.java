package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Every library, in every form of program, under every way to launch: one world, or a failure that says why. */
@Tag("pairings")
class PairingsIT extends SlurmFixture {
    private static final String POOL = "pairings-" + UUID.randomUUID();

    /** What the ranks run. */
    enum Form {
        DIRECT,
        SCRIPT,
        PYTHON
    }

    /** Each starts two ranks. The variables are those that the batch system gives a job on this host. */
    enum Way {
        MPIEXEC("mpiexec -n 2"),
        POOL_WITH_PMI("WIREUP_POOL=" + POOL + " WIREUP_PMI=pmi mpiexec -n 2"),
        POOL_BY_ITSELF("WIREUP_POOL=" + POOL + " mpiexec -n 2"),
        SALLOC("salloc -Q -N 1 -n 2 mpiexec -iface lo"),
        SBATCH("sh batch mpiexec"),
        SRUN("srun -Q --wireup -N 1 -n 2"),
        SRUN_WITH_PMI("WIREUP_PMI=pmi srun -Q --wireup -N 1 -n 2"),
        PBS("PBS_ENVIRONMENT=PBS_BATCH PBS_JOBID=7.head PBS_NODEFILE=$PWD/nodes PBS_NODENUM=0 PBS_TASKNUM=1 mpiexec"),
        LSF("LSB_JOBID=7 LSB_HOSTS='localhost localhost' LSB_MCPU_HOSTS='localhost 2' LSB_DJOB_HOSTFILE=$PWD/nodes"
                + " LSF_ENVDIR=/etc/lsf CSM_ALLOCATION_ID=7 JSM_JSRUN_PORT=7 mpiexec -n 2"),
        GRID_ENGINE("SGE_ROOT=/var/lib/gridengine ARC=lx-amd64 JOB_ID=7 NSLOTS=2 PE_HOSTFILE=$PWD/queue mpiexec -n 2");

        private final String command;

        Way(String command) {
            this.command = command;
        }
    }

    @BeforeAll
    static void startPoolAndLoadPlugin() throws Exception {
        slurm.loadPlugin("");
        pool("start", "--warm-up", "0");
        // The first script makes the pool's folder in /dev/shm, which would pass for a test's.
        var script = new ProcessBuilder(PRODUCT + "/compat/mpiexec", "sh", "-c", "true");
        script.environment().put("WIREUP_POOL", POOL);
        assertThat(script.start().waitFor()).isZero();
    }

    @AfterAll
    static void stopPool() throws Exception {
        pool("stop");
    }

    private static void pool(String... words) throws Exception {
        var command = new ArrayList<>(List.of(PRODUCT + "/bin/wireup", "pool"));
        command.addAll(List.of(words));
        command.addAll(List.of("--name", POOL));
        assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
    }

    /** Open MPI is the library that guesses who has started it. {@code scripts/test-pairings} tries the others too. */
    static Stream<Arguments> programs() {
        boolean all = Boolean.getBoolean("pairings.all");
        return Mpi.libraries().stream()
                .filter(mpi -> all || mpi.isOpenMpi() || mpi == Mpi.MPICH_5)
                .flatMap(mpi -> Stream.of(Form.values())
                        .limit(all || mpi != Mpi.OPEN_MPI_5 ? Form.values().length : 1)
                        .map(form -> Arguments.of(mpi, form)));
    }

    /** Returns the program's command. */
    private String prepare(Mpi mpi, Form form) throws Exception {
        write("nodes", "localhost\nlocalhost\n");
        write("queue", "localhost 2 all.q@localhost UNDEFINED\n");
        // sbatch --wait looks only every few seconds.
        write(
                "batch",
                "mkfifo end; sbatch -Q -N 1 -n 2 -o out --wrap \"$*; echo \\$? >end\"; read status"
                        + " <end; cat out; exit $status\n");
        write("script", "#!/bin/sh\n./app world\nexit $?\n");
        write("world.py", """
                from mpi4py import MPI
                assert MPI.Get_library_version().startswith('%s'), MPI.Get_library_version()
                world = MPI.COMM_WORLD
                node = world.Split_type(MPI.COMM_TYPE_SHARED)
                print(f'rank={world.rank} size={world.size} sum={world.allreduce(world.rank)} node={node.size} app=0')
                node.Free()
                """.formatted(
                        switch (mpi) {
                            case MPICH_4 -> "MPICH Version:\\t4";
                            case MPICH_5 -> "MPICH Version:      5";
                            case MVAPICH -> "MVAPICH";
                            case OPEN_MPI_4 -> "Open MPI v4";
                            case OPEN_MPI_5 -> "Open MPI v5";
                            default -> "Intel";
                        }));
        build(mpi);
        run("chmod +x script").ok();
        return switch (form) {
            case DIRECT -> "./app world";
            case SCRIPT -> "./script";
            case PYTHON -> mpi.python() + " world.py";
        };
    }

    @ParameterizedTest
    @MethodSource("programs")
    void ranksFormOneWorldUnlessTheirProtocolIsWithheld(Mpi mpi, Form form) throws Exception {
        String program = prepare(mpi, form);

        assertAll(Stream.of(Way.values()).map(way -> () -> {
            Result result = run(mpi.settings() + " " + way.command + " " + program);
            if (mpi.isOpenMpi() && way.command.contains("WIREUP_PMI=pmi")) {
                assertRefused(way.name(), result, "needs PMIx, and .*withholds that|links Open MPI");
            } else {
                assertThat(result.stderr()).as(way.name()).isEmpty();
                assertThat(result.lines()).as(way.name()).containsExactlyInAnyOrder(worldOf(2));
                assertThat(result.status()).as(way.name()).isZero();
            }
        }));
    }

    @ParameterizedTest
    @MethodSource("programs")
    void aLibraryThatFindsNoServerFailsTheJob(Mpi mpi, Form form) throws Exception {
        String program = prepare(mpi, form);

        if (mpi.isOpenMpi()) {
            assertRefused(
                    "no libpmix",
                    run(mpi.settings() + " WIREUP_PMIX_LIBRARY=/absent mpiexec -n 2 " + program),
                    "needs PMIx, and .*install libpmix2");
        } else {
            assertRefused(
                    "no PMI",
                    run(mpi.settings() + " mpiexec --pmi pmix -n 2 " + program),
                    "rank . on .* speaks PMI, and --pmi pmix withholds that|links MPICH");
        }
    }

    private static void assertRefused(String way, Result result, String reason) {
        assertThat(result.stdout()).as(way).isEmpty();
        assertThat(result.stderr()).as(way).containsPattern("wireup: .*(" + reason + ")");
        assertThat(result.status()).as(way).isOne();
    }
}
