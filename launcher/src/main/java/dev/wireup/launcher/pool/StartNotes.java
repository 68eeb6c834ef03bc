package dev.wireup.launcher.pool;

import dev.wireup.node.posix.Libc;
import dev.wireup.protocol.ByteStrings;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The note of an automatic pool that does not listen yet: {@code /tmp/wireup-starting-UID-NAME}.
 *
 * <p>The job that locks it starts the pool, which inherits it as its stderr, with the lock, and removes it once it
 * listens. So a note that is not empty says why the pool could not start, and for a minute no job tries again.
 */
final class StartNotes {
    private static final Duration START_PATIENCE = Duration.ofSeconds(10);
    private static final Duration POLL_INTERVAL = Duration.ofMillis(10);

    /** As in pool-auto.c. */
    private static final Duration RETRY_AFTER = Duration.ofMinutes(1);

    private static final int BYTES_SHOWN = 400;

    private StartNotes() {}

    static List<String> names() throws IOException {
        var names = new ArrayList<String>();
        String prefix = pathOf("").getFileName().toString();
        try (DirectoryStream<Path> notes = Files.newDirectoryStream(PoolSocket.FOLDER, prefix + "*")) {
            notes.forEach(note -> names.add(note.getFileName().toString().substring(prefix.length())));
        }
        return names;
    }

    /** Waits for a pool that is starting, and returns why it could not. A note that no longer counts is removed. */
    static Optional<String> awaitFailure(String name) throws IOException, InterruptedException {
        Path note = pathOf(name);
        try {
            while (isOurs(note)) {
                Instant written = Files.getLastModifiedTime(note).toInstant();
                Duration age = Duration.between(written, Instant.now()).abs();
                if (age.compareTo(RETRY_AFTER) > 0) {
                    remove(name);
                } else if (Files.size(note) > 0) {
                    return Optional.of(firstLineOf(note));
                } else if (age.compareTo(START_PATIENCE) > 0) {
                    return Optional.of("it has not answered");
                }
                Thread.sleep(POLL_INTERVAL.toMillis());
            }
            return Optional.empty();
        } catch (NoSuchFileException notStarting) {
            return Optional.empty();
        }
    }

    static void remove(String name) throws IOException {
        Files.deleteIfExists(pathOf(name));
    }

    private static boolean isOurs(Path note) throws IOException {
        return Files.getAttribute(note, "unix:uid", LinkOption.NOFOLLOW_LINKS).equals(Libc.GETEUID.call())
                && Files.isRegularFile(note, LinkOption.NOFOLLOW_LINKS);
    }

    private static String firstLineOf(Path note) throws IOException {
        try (var input = Files.newInputStream(note)) {
            String said = new String(input.readNBytes(BYTES_SHOWN), StandardCharsets.ISO_8859_1);
            return ByteStrings.readable(said.split("\n", 2)[0].replaceFirst("^wireup: ", ""));
        }
    }

    private static Path pathOf(String name) {
        return PoolSocket.FOLDER.resolve(
                "wireup-starting-" + Integer.toUnsignedString(Libc.GETEUID.call()) + "-" + name);
    }
}
