package dev.wireup.cluster.start;

import dev.wireup.protocol.ByteStrings;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;

/**
 * The hosts that lacked Wireup when this user last went there, as an empty file for each. That saves the login which
 * would find it out again. It is only a hint: a wrong or a missing one costs time, so errors are of no account.
 */
final class LackingHosts {
    private static final Duration KEPT = Duration.ofDays(30);

    private LackingHosts() {}

    static boolean contain(String host, Map<String, String> environment) {
        return fileOf(host, environment).exists();
    }

    static void add(String host, Map<String, String> environment) {
        File file = fileOf(host, environment);
        File folder = file.getParentFile();
        // A missing home is not ours to make.
        if (!folder.isDirectory() && !new File(homeIn(environment)).isDirectory()) {
            return;
        }
        try {
            // A host that shares this home keeps its copy beside these, and only in folders that no group can change.
            Files.createDirectories(
                    folder.toPath(),
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            for (File other : Objects.requireNonNullElse(folder.listFiles(), new File[0])) {
                if (other.lastModified() < System.currentTimeMillis() - KEPT.toMillis()) {
                    other.delete();
                }
            }
            file.createNewFile();
        } catch (IOException | InvalidPathException unwritable) {
            // The next job takes one more login.
        }
    }

    static void remove(String host, Map<String, String> environment) {
        fileOf(host, environment).delete();
    }

    private static File fileOf(String host, Map<String, String> environment) {
        String cache = environment.getOrDefault("XDG_CACHE_HOME", "");
        return new File(
                (cache.startsWith("/") ? ByteStrings.text(cache) : homeIn(environment) + "/.cache")
                        + "/wireup/hosts-without-wireup",
                host.replace('/', '_'));
    }

    private static String homeIn(Map<String, String> environment) {
        String home = environment.getOrDefault("HOME", "");
        return home.startsWith("/") ? ByteStrings.text(home) : "/nonexistent";
    }
}
