package dev.wireup.stepd.program;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The variables that make Open MPI behave as under its own launcher.  */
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

    private OpenMpiVariables() {}

    /** What a rank that is offered PMIx must have. */
    public static Map<String, String> ofRank(int rank, int size, int local, int localSize) {
        var variables = new HashMap<>(NO_GUESSING);
        variables.put("OMPI_COMM_WORLD_RANK", Integer.toString(rank));
        variables.put("OMPI_COMM_WORLD_SIZE", Integer.toString(size));
        variables.put("OMPI_COMM_WORLD_LOCAL_RANK", Integer.toString(local));
        variables.put("OMPI_COMM_WORLD_LOCAL_SIZE", Integer.toString(localSize));
        variables.put("OMPI_COMM_WORLD_NODE_RANK", Integer.toString(local));
        return variables;
    }

    /** What it gets unless the user has set it. The folder is for its shared memory. */
    public static Map<String, String> ofNode(int localSize, String folder) {
        var variables = new HashMap<>(LINE_BUFFERING);
        variables.put(
                "OMPI_MCA_mpi_oversubscribe", localSize > Runtime.getRuntime().availableProcessors() ? "1" : "0");
        for (String component : List.of("btl_vader", "btl_sm", "osc_sm", "osc_rdma")) {
            variables.put("OMPI_MCA_" + component + "_backing_directory", folder);
        }
        return variables;
    }
}
