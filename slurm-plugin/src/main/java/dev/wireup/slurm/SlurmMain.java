package dev.wireup.slurm;

import dev.wireup.stepd.files.AbandonedSharedMemory;
import dev.wireup.stepd.files.Leftovers;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.threads.Preloader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;

/** The JVM that wireup-slurm starts. */
public final class SlurmMain {
    /** The plugin's copy of stderr. On a node, the JDK replaces the real one when the listener is closed. */
    static final Path MESSAGES = Path.of("/proc/self/fd/4");

    private static final int EXPLAINED = 99;

    private SlurmMain() {}

    public static void main(String[] ignored) throws IOException {
        System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "off");
        Preloader.start(() -> {});
        PluginArguments arguments = PluginArguments.read();
        int status = 0;
        try {
            switch (arguments.role()) {
                case "root" -> SlurmRoot.run(arguments);
                case "node" -> new SlurmNode(arguments).run();
                case "resign" -> SlurmNode.resign(arguments);
                default -> {
                    arguments.folders().forEach(folder -> Leftovers.removeFolder(Path.of(folder)));
                    Leftovers.removeOf(arguments.ticket());
                    AbandonedSharedMemory.removeSince(arguments.startMillis());
                }
            }
        } catch (IOException | UsageException | InterruptedException | RuntimeException e) {
            String message = "wireup: " + Objects.requireNonNullElse(e.getMessage(), e) + "\n";
            if (arguments.role().equals("node")) {
                Files.writeString(MESSAGES, message);
            } else {
                System.err.print(message);
            }
            status = EXPLAINED;
        }
        Runtime.getRuntime().halt(status);
    }
}
