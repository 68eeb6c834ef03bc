package dev.wireup.pmix.node;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * How a process hosts libpmix.
 *
 * @param folder for a server in this JVM, which its owner removes; or empty for a child JVM, which has its own
 * @param sharedMemory where each step gets a folder for its ranks
 * @param libraries the files to try
 * @param tools whether PMIx's own tools may attach
 */
public record Hosting(String folder, String sharedMemory, List<String> libraries, boolean tools, boolean spawns) {
    public static final String SHARED_MEMORY = "/dev/shm";

    public static Hosting inChild() {
        return new Hosting("", SHARED_MEMORY, librariesFor(System.getenv()), false, false);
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
