package dev.wireup.stepd.program;

import dev.wireup.agent.node.LocalRank;
import dev.wireup.pmix.node.StepFacts;
import dev.wireup.stepd.files.BytePaths;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The variables that make Open MPI behave as under its own launcher. */
public final class OpenMpiVariables {
    /**
     * Each of these components lets Open MPI 4 decide from the variables of its own launcher or of a batch system that
     * it was started by neither, and run as a world of one. So no value of the user's wins over this.
     */
    public static final Map<String, String> NO_GUESSING = Map.of("OMPI_MCA_schizo", "^orte,slurm,alps,jsm,flux,moab");

    /**
     * Open MPI's launcher gives each rank a terminal, so programs rely on a flush at each line's end. These get that
     * from Open MPI 4, from Open MPI 5 and from Python where stdout is none.
     */
    public static final Map<String, String> LINE_BUFFERING = Map.of(
            "OMPI_MCA_ess_base_stream_buffering", "1",
            "OMPI_MCA_ompi_stream_buffering", "1",
            "PYTHONUNBUFFERED", "1");

    /** A copy of a long command line must not be what makes the rank's exec fail. */
    private static final int MAX_VALUE_BYTES = 4096;

    private OpenMpiVariables() {}

    /** What a rank is told of its step and its place in it. Scripts read these, and {@code MPI_INFO_ENV} shows some. */
    public static Map<String, String> ofRank(
            List<LocalRank> ranks, int local, int size, int universeSize, StepFacts facts) {
        LocalRank rank = ranks.get(local);
        var variables = new HashMap<String, String>();
        variables.put("OMPI_COMM_WORLD_RANK", Integer.toString(rank.rank()));
        variables.put("OMPI_COMM_WORLD_SIZE", Integer.toString(size));
        variables.put("OMPI_COMM_WORLD_LOCAL_RANK", Integer.toString(local));
        variables.put("OMPI_COMM_WORLD_LOCAL_SIZE", Integer.toString(ranks.size()));
        variables.put("OMPI_COMM_WORLD_NODE_RANK", Integer.toString(local));
        variables.put("OMPI_WORLD_SIZE", Integer.toString(size));
        variables.put("OMPI_WORLD_LOCAL_SIZE", Integer.toString(ranks.size()));
        variables.put("OMPI_UNIVERSE_SIZE", Integer.toString(Math.max(size, universeSize)));
        variables.put("OMPI_MCA_num_procs", Integer.toString(size));
        variables.put("OMPI_MCA_orte_ess_num_procs", Integer.toString(size));
        variables.put("OMPI_MCA_orte_app_num", Integer.toString(rank.appnum()));
        if (facts.cpusByRank().containsKey(rank.rank())) {
            variables.put("OMPI_MCA_orte_bound_at_launch", "1");
        }
        if (rank.appnum() < facts.programs().size()) {
            StepFacts.Program program = facts.programs().get(rank.appnum());
            List<String> command = program.command();
            variables.put("OMPI_COMMAND", BytePaths.fileName(command.get(0)));
            variables.put("OMPI_ARGV", String.join(" ", command.subList(1, command.size())));
            variables.put("OMPI_MCA_initial_wdir", program.directory());
            variables.put("OMPI_NUM_APP_CTX", Integer.toString(facts.programs().size()));
            variables.put("OMPI_APP_CTX_NUM_PROCS", facts.spellSizes());
            variables.put("OMPI_FIRST_RANKS", facts.spellFirstRanks());
            variables.values().removeIf(value -> value.length() > MAX_VALUE_BYTES);
        }
        return variables;
    }

    /** What it gets unless the user has set it. The folder is for its shared memory. */
    public static Map<String, String> ofNode(String kvsName, int localSize, String folder) {
        var variables = new HashMap<>(LINE_BUFFERING);
        // Omni-Path lets processes talk that have the same key. A spawned rank is given its parent's.
        String key = kvsName.substring(kvsName.indexOf('-') + 1);
        variables.put("OMPI_MCA_orte_precondition_transports", key + "-" + key);
        // The libraries of Omni-Path and InfiniPath would otherwise take over the signals of a crash.
        variables.put("HFI_NO_BACKTRACE", "1");
        variables.put("IPATH_NO_BACKTRACE", "1");
        variables.put(
                "OMPI_MCA_mpi_oversubscribe", localSize > Runtime.getRuntime().availableProcessors() ? "1" : "0");
        for (String component : List.of("btl_vader", "btl_sm", "osc_sm", "osc_rdma")) {
            variables.put("OMPI_MCA_" + component + "_backing_directory", folder);
        }
        return variables;
    }
}
