package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real build tools and Debian's applications, with Wireup as their launcher. See docs/running/build-tools.md. */
class BuildToolsIT extends MpiFixture {
    private static final String OPEN_MPI = Mpi.OPEN_MPI_4.settings();

    /** Each faked node takes the cores for its own, so its ranks would spin. */
    private static final String ON_TWO_NODES =
            OPEN_MPI + "mpiexec -launcher fork -hosts a:2,b:2 --mca mpi_yield_when_idle 1 ";

    @ParameterizedTest
    @CsvSource({"mpicc.mpich, libmpich", "mpicc.openmpi, openmpi"})
    void cmakeFindsItAndCtestSeesWhichTestsFail(String compiler, String library) throws Exception {
        write("CMakeLists.txt", """
                cmake_minimum_required(VERSION 3.10)
                project(hello C)
                find_package(MPI REQUIRED)
                add_executable(hello %s/examples/hello.c)
                target_link_libraries(hello MPI::MPI_C)
                enable_testing()
                set(launch ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 3 ${MPIEXEC_PREFLAGS})
                add_test(NAME whole COMMAND ${launch} $<TARGET_FILE:hello> ${MPIEXEC_POSTFLAGS})
                add_test(NAME deserted COMMAND ${launch} $<TARGET_FILE:hello> : true)
                """.formatted(CHECKOUT));

        Result build = run("cmake -B build -DMPIEXEC_EXECUTABLE=" + PRODUCT + "/compat/mpiexec -DMPI_C_COMPILER="
                + compiler + " && cmake --build build");
        Result tests = run(OPEN_MPI + "ctest --test-dir build --verbose");

        assertThat(build.ok().stdout()).containsPattern("Found MPI_C: .*" + library);
        assertThat(tests.stdout())
                .contains("1: One world of 3", "2: wireup: rank 3 on ")
                .containsPattern("whole \\.+ +Passed")
                .containsPattern("deserted \\.+\\*+Failed");
    }

    @Test
    void pytestRunsOnEveryRankAndOneFailureEndsTheJob() throws Exception {
        write("test_world.py", """
                from mpi4py.MPI import COMM_WORLD as world

                def test_sum():
                    assert world.allreduce(world.rank) == 6

                def test_one_rank_fails():
                    assert world.rank != 2
                    world.barrier()
                """);
        String pytest = "/usr/bin/python3 -m mpi4py -m pytest -x -q -p no:cacheprovider -k ";

        assertThat(run(ON_TWO_NODES + "-l " + pytest + "sum").ok().lines())
                .filteredOn(line -> line.contains("1 passed"))
                .hasSize(4);
        assertThat(run(OPEN_MPI + "mpiexec -n 4 " + pytest + "fails")
                        .failed(1, "rank 2 on HOST ")
                        .stdout())
                .contains("assert 2 != 2");
    }

    @Test
    void hpccPassesItsOwnChecks() throws Exception {
        Result result = run("cp /usr/share/doc/hpcc/examples/_hpccinf.txt hpccinf.txt && " + OPEN_MPI
                + "mpiexec -n 4 hpcc && cat hpccoutf.txt");

        assertThat(result.ok().lines()).contains("Success=1", "CommWorldProcs=4", "MPIRandomAccess_Errors=0");
    }

    @Test
    void lammpsMeltsACrystalOnTwoNodesAsOneRankDoes() throws Exception {
        write("melt", """
                units lj
                lattice fcc 0.85
                region cube block 0 8 0 8 0 8
                create_box 1 cube
                create_atoms 1 box
                mass 1 1
                velocity all create 3 1 loop geom
                pair_style lj/cut 2.5
                pair_coeff 1 1 1 1
                neigh_modify delay 0
                fix motion all nve
                thermo 20
                run 100
                """);

        Result one = run(OPEN_MPI + "mpiexec lmp -log none -in melt").ok();
        Result four = run(ON_TWO_NODES + "lmp -log none <melt").ok();

        assertThat(four.stdout()).contains("on 4 procs for 100 steps with 2048 atoms");
        assertThat(thermodynamics(four)).hasSize(6).isEqualTo(thermodynamics(one));
    }

    private static List<String> thermodynamics(Result lammps) {
        return lammps.lines().stream()
                .filter(line -> line.matches("( +[-\\d.]+){6} *"))
                .toList();
    }
}
