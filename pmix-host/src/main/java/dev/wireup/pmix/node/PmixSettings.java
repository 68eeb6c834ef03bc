package dev.wireup.pmix.node;

import dev.wireup.pmix.library.ChildServer;
import java.io.IOException;
import java.util.List;
import java.util.Set;

/**
 * How a process runs libpmix.
 *
 * @param folder for a server that stays until its owner ends it and removes this; or empty for one that has a step's
 *     folder, and ends with its last step
 * @param sharedMemory where each step gets a folder for its ranks
 * @param libraries the files to try, each after the files to load before it, with NULs between those
 */
public record PmixSettings(
        String folder, String sharedMemory, List<String> libraries, Set<Feature> features, ServerSource server) {
    public static final String SHARED_MEMORY = "/dev/shm";

    /** What only some embedders ask for. */
    public enum Feature {
        /** PMIx's own tools may attach. */
        TOOLS,
        SPAWN,
        /** A rank that speaks PMI fails its step. */
        NO_PMI
    }

    /** Gives a server that is new, or has been reset after running with the same settings. */
    public interface ServerSource {
        ChildServer start() throws IOException;
    }

    public static PmixSettings of(String folder, List<String> libraries) {
        return new PmixSettings(folder, SHARED_MEMORY, libraries, Set.of(), ChildServer::new);
    }
}
