package dev.wireup.launcher.cli.option;

import java.util.List;

/**
 * What other launchers take from variables and MCA parameters, and we do too. A name in lower case is Open MPI's,
 * without the {@code orte_} or {@code prte_} that it may start with, and with {@code rsh} where version 5 says
 * {@code ssh}. The first name that is set wins.
 */
public enum Parameter {
    HOSTFILE("HYDRA_HOST_FILE", "I_MPI_HYDRA_HOST_FILE", "default_hostfile"),
    DEFAULT_SLOTS("set_default_slots", Parameter.PER_HOST),
    FOLLOW_ALLOCATION("I_MPI_JOB_RESPECT_PROCESS_PLACEMENT"),
    BATCH_SYSTEM("HYDRA_RMK", "I_MPI_HYDRA_RMK"),
    LAUNCHER("HYDRA_LAUNCHER", "HYDRA_BOOTSTRAP", "I_MPI_HYDRA_BOOTSTRAP", "plm"),
    LAUNCHER_PROGRAM(
            "plm_rsh_agent", "rsh_agent", "HYDRA_LAUNCHER_EXEC", "HYDRA_BOOTSTRAP_EXEC", "I_MPI_HYDRA_BOOTSTRAP_EXEC"),

    // Kubeflow's operator sets the last one, although Hydra does not read it.
    LAUNCHER_ARGUMENTS("HYDRA_LAUNCHER_EXTRA_ARGS", "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS", "HYDRA_LAUNCH_EXTRA_ARGS"),
    FLAT_TREE("plm_rsh_no_tree_spawn"),
    INTERFACE("HYDRA_IFACE", "I_MPI_HYDRA_IFACE", "oob_tcp_if_include", "if_include"),
    TIMEOUT("MPIEXEC_TIMEOUT", "I_MPI_JOB_TIMEOUT", "I_MPI_MPIEXEC_TIMEOUT"),
    MAP_BY(
            "rmaps_base_mapping_policy",
            "rmaps_base_schedule_policy",
            "mapby",
            "rmaps_default_mapping_policy",
            "HYDRA_MAPPING"),
    RANK_BY("rmaps_base_ranking_policy", "rankby", "rmaps_default_ranking_policy"),
    BIND_TO("hwloc_base_binding_policy", "bindto", "hwloc_default_binding_policy", "HYDRA_BINDING"),
    HWTHREAD_CPUS("hwloc_base_use_hwthreads_as_cpus", "hwloc_default_use_hwthread_cpus"),
    RANKFILE("rankfile", "rmaps_rank_file_path"),
    MAPPER("rmaps"),
    CPU_SET("hwloc_base_cpu_list", "hwloc_base_cpu_set", "hwloc_default_cpu_list"),
    NO_LOCAL("rmaps_base_no_schedule_local"),
    MOST_HOSTS("max_vm_size"),
    MEMORY("HYDRA_MEMBIND", "I_MPI_BIND_NUMA"),
    DESCRIPTION("hwloc_base_topo_file", "hwloc_use_topo_file", "rmaps_base_topology", "HWLOC_XMLFILE"),
    LIKE("WIREUP_LIKE"),
    FILES("mca_base_param_files", "mca_param_files"),
    TUNED_FILES("mca_base_envar_file_prefix", "mca_base_param_file_prefix"),
    PIN("I_MPI_PIN"),
    PIN_DOMAIN("I_MPI_PIN_DOMAIN"),
    PIN_LIST("I_MPI_PIN_PROCESSOR_LIST", "I_MPI_PIN_PROCS"),
    PIN_EXCLUDED("I_MPI_PIN_PROCESSOR_EXCLUDE_LIST"),
    PIN_ORDER("I_MPI_PIN_ORDER"),
    PIN_CELL("I_MPI_PIN_CELL"),
    PIN_NEAR_NETWORK("I_MPI_PIN_RESPECT_HCA"),
    PIN_IN_CPU_SET("I_MPI_PIN_RESPECT_CPUSET"),
    REPORT_BINDINGS("hwloc_base_report_bindings", "rmaps_base_display_map", "HYDRA_TOPO_DEBUG"),
    SHOW_ALLOCATION("display_alloc", "ras_base_display_alloc"),
    DO_NOT_LAUNCH("do_not_launch"),
    OVERSUBSCRIBE("rmaps_base_oversubscribe"),
    NO_OVERSUBSCRIBE("rmaps_base_no_oversubscribe"),
    END_ON_FAILURE("abort_on_non_zero_status"),
    RECOVERY("enable_recovery"),
    EXPORTS("mca_base_env_list"),
    FORWARDED_SIGNALS("ess_base_forward_signals"),
    XML("xml_output"),
    SESSION_ROOT("tmpdir_base"),
    LABEL("tag_output"),
    TIMESTAMPS("timestamp_output"),
    OUTPUT_FOLDER("output_filename");

    public static final String PER_HOST = "I_MPI_PERHOST";

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<String> names;

    Parameter(String... names) {
        this.names = List.of(names);
    }

    public List<String> names() {
        return names;
    }
}
