package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What Open MPI expects of its own launcher. */
class OpenMpiIT extends MpiFixture {
    private static final String TWO_NODES = "mpiexec -launcher fork -hosts a:2,b:1 ";
    /** Its UCX component crashes in a second session. */
    private static final String SESSIONS = "OMPI_MCA_pml=ob1 ";

    private static final String AS_ROOT = "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 ";
    private static final String VERSION = "import os; print(os.environ['PMIX_VERSION'][0])";

    /** These are for the launcher's own daemons and tools, or say what ranks learn by other means. */
    private static final String NOT_READ_BY_RANKS =
            "PMIX_.*|PRTE_.*|OPAL_USER_PARAMS_GIVEN|OMPI_(FILE_LOCATION|LIBDIR_LOC|TOOL_NAME|VERSION)"
                    + "|OMPI_MCA_(PREFIXES|cpu_type|num_restarts|hwloc_base_.*|ess.*|pmix|shmem_RUNTIME_QUERY_hint"
                    + "|orte_(ess_node_rank|.*_uri|.*_dir|launch|num_nodes|tmpdir_base))";

    private static String mpirun(Mpi mpi) {
        return AS_ROOT + (mpi == Mpi.OPEN_MPI_4 ? "mpirun.openmpi" : Needs.conda("ompi5") + "/bin/mpirun")
                + " --use-hwthread-cpus --timeout 60 ";
    }

    private static String[] sessionsOf(int ranks) {
        return IntStream.range(0, 2 * ranks)
                .mapToObj(line -> "session " + line % 2 + " of " + ranks + " ranks")
                .toArray(String[]::new);
    }

    @ParameterizedTest
    @EnumSource(names = {"OPEN_MPI_4", "OPEN_MPI_5"})
    void localityAndTheInfoOfTheEnvironmentAreAsUnderItsOwnLauncher(Mpi mpi) throws Exception {
        run(CC + SOURCES + "/open-mpi-facts.c -o app " + mpi.flags()).ok();
        for (String job : List.of(
                "--bind-to hwthread -n 2 ./app a 'b c'", "--bind-to none -n 1 ./app a 'b c' : -n 1 ./app a 'b c'")) {
            List<String> theirs = run(mpi.settings() + mpirun(mpi) + job).ok().lines();

            assertThat(theirs).contains("argv: a b c", "maxprocs: 2");
            assertThat(run(mpi.settings() + "mpiexec " + job).ok().lines())
                    .as(job)
                    .isEqualTo(theirs);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"OPEN_MPI_4", "OPEN_MPI_5"})
    void ranksHaveEveryVariableThatItsOwnLauncherGivesForThem(Mpi mpi) throws Exception {
        String job = "--bind-to none -n 1 sh -c 'env | cut -d= -f1'";

        List<String> theirs = run(mpirun(mpi) + job).ok().lines();

        assertThat(theirs).contains("OMPI_COMM_WORLD_SIZE");
        assertThat(run(AS_ROOT + "mpiexec " + job).ok().lines())
                .containsAll(theirs.stream()
                        .filter(name -> name.matches("[A-Z]\\w+") && !name.matches(NOT_READ_BY_RANKS))
                        .toList());
    }

    @Test
    void aProgramWithNoMpiSeesItsPlaceToo() throws Exception {
        run("mpiexec -usize 7 -n 2 printenv OMPI_COMM_WORLD_SIZE OMPI_UNIVERSE_SIZE")
                .printed("2", "7", "2", "7");
        run("mkdir d; " + TWO_NODES + "-wdir d printenv OMPI_MCA_initial_wdir | uniq")
                .printed(folder.toRealPath() + "/d");
    }

    @Test
    void sessionsWorkOnOneNodeAndOnTwo() throws Exception {
        String settings = build(Mpi.OPEN_MPI_5) + SESSIONS;

        run(settings + "mpiexec -n 2 ./app sessions").printed(sessionsOf(2));
        run(settings + TWO_NODES + "./app sessions").printed(sessionsOf(3));
    }

    @Test
    void aLibpmixThatCannotServeTheGroupsNamesOneThatCan() throws Exception {
        Result result =
                run(build(Mpi.OPEN_MPI_5) + SESSIONS + "WIREUP_PMIX_LIBRARY=libpmix.so.2 mpiexec -n 2 ./app sessions");

        assertThat(result.failed(1, "the PMIx server on ").stderr())
                .contains("install libpmix 5, or set WIREUP_PMIX_LIBRARY=" + Needs.conda("ompi5"));
    }

    @Test
    void twoGroupsFormAnIntercommunicator() throws Exception {
        write("both.py", """
                from mpi4py import MPI
                session = MPI.Session.Init()
                world = MPI.Group.Create_from_session_pset(session, "mpi://WORLD")
                sides = [world.Incl([0, 2]), world.Incl([1])]
                rank = world.Get_rank()
                both = MPI.Intercomm.Create_from_groups(sides[rank % 2], 0, sides[1 - rank % 2], 0, "both")
                print(rank, both.allreduce(10 + rank))
                both.Free()
                session.Finalize()
                """);
        String python = Mpi.OPEN_MPI_5.python() + " both.py";

        run(Mpi.OPEN_MPI_5.settings() + SESSIONS + TWO_NODES + python).printed("0 11", "1 22", "2 11");
    }

    @Test
    void aProgramsRanksAreAProcessSetOnEveryNode() throws Exception {
        run(CC + SOURCES + "/pmix-psets.c -o psets -isystem /usr/lib/$(cc -dumpmachine)/pmix2/include -lpmix")
                .ok();

        run(TWO_NODES + "--pset sea -n 1 ./psets : --pset air -n 2 ./psets")
                .printed(
                        "0 sea air air of sea,air 1 2", "1 sea air air of sea,air 1 2", "2 sea air air of sea,air 1 2");
        run("mpiexec --pset sea hostname").failed(1, "--pset needs PMIx, which hostname is not offered");
    }

    @Test
    void aGroupMaySpanAParentAndItsChildren() throws Exception {
        write("family.py", """
                import sys
                from mpi4py import MPI
                parent = MPI.Comm.Get_parent()
                link = parent or MPI.COMM_WORLD.Spawn(sys.executable, [__file__], 2)
                merged = link.Merge(bool(parent))
                whole = MPI.Intracomm.Create_from_group(merged.group, "whole")
                sides = MPI.Intercomm.Create_from_groups(link.group, 0, link.remote_group, 0, "sides")
                print(whole.rank, whole.allreduce(whole.rank), sides.allreduce(whole.rank))
                for each in sides, whole, merged:
                    each.Free()
                link.Disconnect()
                """);

        run(Mpi.OPEN_MPI_5.settings() + SESSIONS
                        + "mpiexec -launcher fork -hosts a:2,b:2 --mca mpi_yield_when_idle 1 -n 2 "
                        + Mpi.OPEN_MPI_5.python() + " family.py")
                .printed("0 6 5", "1 6 5", "2 6 1", "3 6 1");
    }

    @Test
    @Tag("slow")
    void aLibpmixThatNeverAnswersFailsTheJob() throws Exception {
        write("stuck.c", "#include <unistd.h>\nvoid PMIx_Get_version(void) { for (;;) pause(); }\n");

        run(CC + "-shared -fPIC stuck.c -o stuck.so && WIREUP_PMIX_LIBRARY=$PWD/stuck.so mpiexec --pmi pmix true")
                .failed(1, "the program needs PMIx, and on HOST libpmix's server has not answered in 60 s");
    }

    @Test
    void aLibpmixGetsWhatItNeedsFromTheJobsLibraryPath() throws Exception {
        String library = CC + "-shared -fPIC -Wl,--no-as-needed -Lmodule ";
        write("part.c", "int part;\n");
        run("mkdir module && " + library + "part.c -o module/libinner.so -Wl,-soname,libinner.so && "
                        + library + "part.c -o module/libouter.so -Wl,-soname,libouter.so -linner && "
                        + library + SOURCES + "/old-libpmix.c -DVERSION='\"4.2\"' -o module/mine.so -louter -lpmix")
                .ok();
        String job = "WIREUP_PMIX_LIBRARY=$PWD/module/mine.so mpiexec --pmi pmix -n 1 printenv PMIX_RANK";

        run(job).failed(1, "the program needs PMIx, and on HOST libpmix cannot be loaded: libouter.so");
        run("LD_LIBRARY_PATH=$PWD/module " + job).printed("0");
    }

    @Test
    void theLibpmixIsTheProgramsOwnAndElseTheEnvironmentsAndElseTheSystems() throws Exception {
        String six = "CONDA_PREFIX=" + Needs.conda("pmix6") + " mpiexec ";
        write("script", "#!/usr/bin/env python3\n" + VERSION);

        run(six + Mpi.OPEN_MPI_5.python() + " -c \"" + VERSION + "\"").printed("5");
        run("chmod +x script;  PATH=" + Needs.conda("ompi5") + "/bin:$PATH " + PRODUCT + "/compat/mpiexec ./script")
                .printed("5");
        run(six + "/usr/bin/python3 -c \"" + VERSION + "\"").printed("4");
        run(six + "sh -c 'echo ${PMIX_VERSION%%.*}'").printed("6");
        run("CONDA_PREFIX= mpiexec sh -c 'echo ${PMIX_VERSION%%.*}'").printed("4");
    }
}
