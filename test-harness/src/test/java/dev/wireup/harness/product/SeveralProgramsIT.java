package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Ranks that are scripts, and run one MPI program after another. */
class SeveralProgramsIT extends MpiFixture {
    @ParameterizedTest
    @CsvSource({"MVAPICH, ''", "MPICH_4, -pmi-port", "INTEL, -pmi-port", "OPEN_MPI_4, ''"})
    void eachRoundOfProgramsIsAWorld(Mpi mpi, String options) throws Exception {
        String[] twice = Stream.of(worldOf(2), worldOf(2)).flatMap(Stream::of).toArray(String[]::new);

        run(build(mpi) + "mpiexec " + options + " -n 2 sh -c './app world && ./app world'")
                .printed(twice);
    }

    @Test
    void aLibraryThatShutsItsSocketDownGetsAHint() throws Exception {
        Result result = run(build(Mpi.MPICH_4) + "mpiexec -n 1 sh -c './app world; ./app world'");

        assertThat(result.failed(141, "rank 0 on ").stderr()).contains("hint: a second MPI program", "-pmi-port");
    }

    @ParameterizedTest
    @EnumSource(names = {"MPICH_5", "OPEN_MPI_4"})
    void aRankWithFewerProgramsIsBlamed(Mpi mpi) throws Exception {
        run(build(mpi) + "mpiexec -n 1 sh -c './app world; ./app world' : -n 1 ./app world")
                .failed(1, "rank 1 on HOST exited while other ranks were waiting for it in MPI_Init");
    }
}
