package dev.wireup.agent.step;

import java.util.Map;

/**
 * What a step knows of the job around it.
 *
 * @param universeSize 0 for the step's own size, or {@link #UNBOUNDED}
 * @param parent the kvsname of the step that spawned it, or empty
 * @param preput what its KVS starts with
 */
public record SpawnContext(int universeSize, String parent, Map<String, String> preput) {
    public static final int UNBOUNDED = -1;
    public static final String PARENT_PORT = "PARENT_ROOT_PORT_NAME";
    public static final SpawnContext NONE = new SpawnContext(0, "", Map.of());

    /** MPICH and its kin pass this to a child, and then wait for it in {@code MPI_Comm_accept}. */
    public boolean isAwaitedByParent() {
        return preput.containsKey(PARENT_PORT);
    }
}
