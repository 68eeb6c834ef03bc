package dev.wireup.pmix.node;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * How a process runs libpmix.
 *
 * @param folder for a server that stays until its owner ends it and removes this; or empty for one that has a step's
 *     folder, and ends with its last step
 * @param sharedMemory where each step gets a folder for its ranks
 * @param libraries the files to try
 * @param onStarted is given the server, which is a child of this JVM
 */
public record PmixSettings(
        String folder,
        String sharedMemory,
        List<String> libraries,
        Set<Feature> features,
        Consumer<ProcessHandle> onStarted) {
    public static final String SHARED_MEMORY = "/dev/shm";

    /** What only some embedders ask for. */
    public enum Feature {
        /** PMIx's own tools may attach. */
        TOOLS,
        SPAWN,
        /** A rank that speaks PMI fails its step. */
        NO_PMI
    }

    public static PmixSettings byDefault() {
        return new PmixSettings("", SHARED_MEMORY, librariesFor(System.getenv()), Set.of(), server -> {});
    }

    public static List<String> librariesFor(Map<String, String> environment) {
        String chosen = environment.getOrDefault("WIREUP_PMIX_LIBRARY", "");
        if (!chosen.isEmpty()) {
            return List.of(chosen);
        }
        var files = new ArrayList<>(List.of("libpmix.so.2"));
        for (String folder : (environment.getOrDefault("LD_LIBRARY_PATH", "") + ":"
                        + environment.getOrDefault("CONDA_PREFIX", "/usr") + "/lib")
                .split(":", -1)) {
            if (folder.startsWith("/")) {
                files.add(folder + "/libpmix.so.2");
            }
        }
        return files;
    }
}
