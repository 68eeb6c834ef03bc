package dev.wireup.stepd.stacks;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CallStackTest {
    private static final StackFrame MAIN = new StackFrame("main", "/src/app.c:7", "/app", 0);
    private static final StackFrame START = new StackFrame("__libc_start_main", "", "/lib/libc.so.6", 0);

    private static CallStack stack(StackFrame... frames) {
        return new CallStack(List.of(frames), List.of());
    }

    private static StackFrame inMpi(String function) {
        return new StackFrame(function, "", "/lib/libmpi.so.40.30.4", 0);
    }

    @ParameterizedTest
    @CsvSource({
        "PMPI_Recv, MPI_Recv",
        "mpi_allreduce_, MPI_Allreduce",
        "mpi_barrier_f08_, MPI_Barrier",
        "ompi_mpi_finalize, MPI_Finalize",
        "PMPIX_Comm_agree, MPIX_Comm_agree",
        "MPIR_Wait, an MPI call"
    })
    void theCallIsNamedAsInTheStandard(String function, String call) {
        assertThat(stack(inMpi("progress"), inMpi(function), MAIN).mpiCall()).isEqualTo(call);
    }

    @Test
    void ranksThatDifferOnlyInsideMpiAreAlike() {
        var polling = new StackFrame("poll", "", "/lib/libucp.so.0", 0);
        CallStack one = stack(polling, inMpi("PMPI_Wait"), inMpi("PMPI_Barrier"), MAIN, START);
        CallStack other = stack(inMpi("PMPI_Barrier"), MAIN, START);

        assertThat(one.folded()).isEqualTo(other.folded()).containsExactly("MPI_Barrier", "main (app.c:7)");
        assertThat(one.differsFrom(other)).isFalse();
        assertThat(one.differsFrom(stack(inMpi("PMPI_Bcast"), MAIN, START))).isTrue();
        assertThat(one.full()).hasSize(5).startsWith("poll (libucp.so.0)");
    }

    @Test
    void theUsersFrameIsNeitherTheRuntimesNorALibrarys() {
        var read = new StackFrame("read", "read.c:26", "/lib/libc.so.6", 0);
        var hdf5 = new StackFrame("H5Dread", "", "/lib/libhdf5.so", 0);

        assertThat(stack(read, hdf5, MAIN, START).usersFrame("/app")).contains(MAIN);
    }

    @Test
    void aFortranProcedureIsNamedByItsModule() {
        assertThat(new StackFrame("__solver_MOD_step", "/src/s.f90:6", "/app", 0).describe())
                .isEqualTo("solver::step (s.f90:6)");
    }

    @Test
    void aScriptWhoseCommandsComeAndGoHasNotGone() throws Exception {
        Process rank = new ProcessBuilder("sh", "-c", "while sleep 0.05; do :; done").start();
        try {
            assertThat(new RankSampler(Map.of(0, rank.pid())).places().get(0).activity())
                    .isNotEqualTo(Place.Activity.EXITED);
        } finally {
            rank.destroyForcibly().waitFor();
        }
    }

    @Test
    void aJvmWithoutTheLaunchersFolderLooksAtAProcessAndLeavesItRunning() throws Exception {
        assertThat(System.getProperty("wireup.lib")).isNull();
        Process rank = new ProcessBuilder("cat").start();
        try {
            // Where there is no tool, or the kernel forbids the attempt, the reason comes in place of frames.
            assertThat(new RankSampler(Map.of(0, rank.pid())).stacks(false).get(0))
                    .containsPattern("read|no stack: .");
            rank.getOutputStream().close();
            assertThat(rank.waitFor()).isZero();
        } finally {
            rank.destroyForcibly().waitFor();
        }
    }
}
