package dev.wireup.stepd.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.agent.SharedMemorySweep;
import dev.wireup.agent.Ticket;
import dev.wireup.agent.node.SharedMemoryNames;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.tree.link.Entropy;
import java.io.File;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.UUID;
import java.util.regex.Pattern;

/** Removes files that no agent can: it was killed first, or never knew of them. */
public final class Leftovers {
    /** How the folder of a step's PMIx starts. Its ranks' shared memory is in it. */
    public static final String FOLDER_PREFIX = "/dev/shm/wireup-";

    static final Path SHARED_MEMORY = Path.of("/dev/shm");

    private Leftovers() {}

    public static void removeOf(String ticket) throws IOException {
        StepIdentity step = Ticket.parse(ticket).step();
        SharedMemorySweep.remove(new SharedMemoryNames(step.name()).pattern());
        try (DirectoryStream<Path> folders = Files.newDirectoryStream(SHARED_MEMORY, prefixOf(step.name()) + "*")) {
            folders.forEach(Leftovers::removeFolder);
        }
    }

    /** In /dev/shm itself, {@link #removeOf} finds it. */
    public static Path makeFolder(Path parent, String kvsName) throws IOException {
        return makePrivate(parent.resolve(prefixOf(kvsName) + Entropy.hex(4)));
    }

    /** Makes a folder that only this user can enter. */
    public static Path makePrivate(Path folder) throws IOException {
        return Files.createDirectory(
                folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    }

    public static Path makeFolderFor(String ticket) throws IOException {
        return makeFolder(SHARED_MEMORY, Ticket.parse(ticket).step().name());
    }

    /** Harmless twice. */
    public static void removeFolder(Path folder) {
        File[] inside = Files.isSymbolicLink(folder) ? null : folder.toFile().listFiles();
        for (File file : inside == null ? new File[0] : inside) {
            removeFolder(file.toPath());
        }
        folder.toFile().delete();
    }

    /** MPICH 5 names a singleton's shared memory after its pid. */
    public static void removeOfSingleton(long pid) {
        SharedMemorySweep.remove(Pattern.compile("mpich_(shm|vci)_" + Long.toHexString(pid) + "_\\d+"));
    }

    /** Every user can list /dev/shm, and the name itself is all that keeps them out of the step's PMIx. */
    private static String prefixOf(String kvsName) {
        UUID digest = UUID.nameUUIDFromBytes(kvsName.getBytes(UTF_8));
        return "wireup-" + Long.toHexString(digest.getMostSignificantBits()) + "-";
    }
}
