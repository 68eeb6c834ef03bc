package dev.wireup.agent;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;

/** Removes the shared-memory files of ranks that ended without finalizing. */
public final class SharedMemorySweep {
    private SharedMemorySweep() {}

    public static void remove(Pattern names) {
        DirectoryStream.Filter<Path> ours =
                file -> names.matcher(file.getFileName().toString()).matches();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(Path.of("/dev/shm"), ours)) {
            for (Path file : files) {
                Files.deleteIfExists(file);
            }
        } catch (IOException e) {
            LoggerFactory.getLogger(SharedMemorySweep.class).warn("Cannot remove a step's shared memory", e);
        }
    }
}
