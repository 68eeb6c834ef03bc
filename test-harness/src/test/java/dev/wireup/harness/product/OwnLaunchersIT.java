package dev.wireup.harness.product;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each library learns from Wireup what it learns from its own launcher, but for what docs/running/pmix.md lists. */
class OwnLaunchersIT extends MpiFixture {
    private static final String LEFT_OUT = String.join(
            "|",
            // These are about the other launcher's own daemons and files.
            "HYDRA_BSTRAP_.*|PRTE_LAUNCHED|OMPI_FILE_LOCATION|PMIX_DSTORE_.*",
            "OMPI_MCA_(ess.*|pmix|orte_(ess_node_rank|.*_uri|.*_dir|launch|num_nodes|tmpdir_base))",
            // Without these, the library reads its parameter files or probes the machine by itself.
            "OPAL_USER_PARAMS_GIVEN|PMIX_PARAM_FILE_PASSED|OMPI_MCA_hwloc_base_.*",
            "I_MPI_(INFO_.*|PIN_.*|HYDRA_TOPOLIB|BIND_WIN_ALLOCATE|INTERNAL_MEM_POLICY|RETURN_WIN_MEM_NUMA)",
            // A host's name need not resolve on that host, and the library fails if this one does not.
            "MPIR_CVAR_CH3_INTERFACE_HOSTNAME");

    private static final String ASK = """
            ask() { echo "cmd=$*" >&$PMI_FD; read -r reply <&$PMI_FD; }
            ask init pmi_version=1 pmi_subversion=1
            ask get_my_kvsname
            kvs=${reply##*kvsname=}
            for key in process_mapping hwloc_xmlfile mpi_memory_alloc_kinds dead_processes; do
                ask get kvsname=${kvs%% *} key=PMI_$key
                [[ $reply != *rc=0* ]] || echo $key
                [[ $reply != *rc=0*=/* ]] || lstopo-no-graphics -i "${reply##*value=}" --if xml --only pu | wc -l
            done
            ask finalize
            """;

    static List<Mpi> libraries() {
        return Mpi.libraries();
    }

    private static String launcherOf(Mpi mpi) {
        String asRoot = " --allow-run-as-root --use-hwthread-cpus";
        return switch (mpi) {
            case MPICH_4 -> "mpiexec.hydra";
            case MPICH_5 -> Needs.conda("mpich5") + "/bin/mpiexec";
            case MVAPICH -> Needs.conda("mvapich") + "/bin/mpiexec";
            case OPEN_MPI_4 -> "mpirun.openmpi" + asRoot;
            case OPEN_MPI_5 -> Needs.conda("ompi5") + "/bin/mpirun" + asRoot;
            default -> "PATH=" + Needs.conda("impi") + "/bin:$PATH mpiexec.hydra";
        };
    }

    private List<String> learnedUnder(String launcher) throws Exception {
        return run(launcher + " --bind-to hwthread -n 2 env LD_PRELOAD=./spy.so ./app world >/dev/null </dev/null"
                        + " && sort -u learned && rm learned")
                .lines();
    }

    @ParameterizedTest
    @MethodSource("libraries")
    void everyVariableAndPmixKeyThatItReadsIsThere(Mpi mpi) throws Exception {
        String settings = build(mpi);
        run(CC + SOURCES + "/spy.c -o spy.so -shared -fPIC -isystem /usr/lib/$(cc -dumpmachine)/pmix2/include")
                .ok();

        List<String> theirs = learnedUnder(settings + launcherOf(mpi));

        assertThat(theirs).contains(mpi.isOpenMpi() ? "key pmix.lpeers" : "variable PMI_RANK");
        assertThat(learnedUnder(settings + "mpiexec"))
                .containsAll(theirs.stream()
                        .filter(line -> !line.matches("variable (" + LEFT_OUT + ")"))
                        .toList());
    }

    @Test
    void scriptsGetHydrasVariables() throws Exception {
        String job = " --bind-to hwthread -n 1 sh -c 'env | cut -d= -f1' </dev/null";
        List<String> ours = run("mpiexec" + job).ok().lines();

        for (Mpi mpi : List.of(Mpi.MPICH_4, Mpi.MPICH_5, Mpi.INTEL)) {
            assertThat(run(launcherOf(mpi) + job).ok().lines())
                    .contains("MPI_LOCALRANKID")
                    .filteredOn(name -> name.matches("[A-Z]\\w+") && !ours.contains(name))
                    .allMatch(name -> name.matches(LEFT_OUT + "|HYDI_CONTROL_FD|HYDRA_(IP_VERSION|LAUNCH_TYPE)"));
        }
    }

    @Test
    void pmiHasHydrasKeysAndATopologyUnlessTheUserSteersHwloc() throws Exception {
        write("ask", ASK);
        String job = " -memory-alloc-kinds system -n 1 bash ask </dev/null";

        List<String> theirs = run(launcherOf(Mpi.MPICH_5) + job).ok().lines();

        assertThat(theirs).hasSize(5);
        assertThat(run("mpiexec --pmi pmi" + job).ok().lines()).isEqualTo(theirs);
        run("HWLOC_SYNTHETIC=pu:3 mpiexec --pmi pmi -n 1 bash ask").printed("process_mapping", "dead_processes");
    }
}
