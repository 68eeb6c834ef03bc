package dev.wireup.stepd.files;

import dev.wireup.pmix.library.Native;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import org.slf4j.LoggerFactory;

/**
 * Removes shared memory whose random name nobody was told. A library makes such a file in {@code MPI_Init} and keeps it
 * open until it has removed it, so one that nobody has open is a killed rank's.
 */
public final class AbandonedSharedMemory {
    private static final String NAMES = "{ucx_shm_posix_*,mpich_shar_tmp??????,Intel_MPI_??????}";

    /** A file's time is read off a clock that lags by up to a tick. */
    private static final int TICK_MILLIS = 10;

    private static final int O_NONBLOCK_CLOEXEC = 0x80800;
    private static final int F_SETSIG = 10;
    private static final int F_SETLEASE = 1024;
    private static final int F_WRLCK = 1;
    private static final int SIGURG = 23;

    private AbandonedSharedMemory() {}

    /** Only this user's, and none that is older. */
    public static void removeSince(long epochMillis) {
        try (DirectoryStream<Path> files = Files.newDirectoryStream(Leftovers.SHARED_MEMORY, NAMES)) {
            for (Path file : files) {
                if (file.toFile().lastModified() >= epochMillis - TICK_MILLIS && isOwnFile(file) && isUnused(file)) {
                    Files.deleteIfExists(file);
                }
            }
        } catch (IOException | LinkageError e) {
            LoggerFactory.getLogger(AbandonedSharedMemory.class).warn("Cannot remove a step's shared memory", e);
        }
    }

    private static boolean isOwnFile(Path file) throws IOException {
        try {
            Map<String, Object> facts = Files.readAttributes(file, "unix:uid,isRegularFile", LinkOption.NOFOLLOW_LINKS);
            return facts.equals(Map.of("uid", Native.callLibc("geteuid"), "isRegularFile", true));
        } catch (NoSuchFileException gone) {
            return false;
        }
    }

    /** The kernel grants a lease only then. Unlike /proc, it also knows of processes in other containers. */
    private static boolean isUnused(Path file) {
        int descriptor = Native.open(file.toString(), O_NONBLOCK_CLOEXEC);
        // Another's open would otherwise send us SIGIO, which kills.
        boolean leased = Native.callLibc("fcntl", descriptor, F_SETSIG, SIGURG) == 0
                && Native.callLibc("fcntl", descriptor, F_SETLEASE, F_WRLCK) == 0;
        Native.callLibc("close", descriptor);
        return leased;
    }
}
