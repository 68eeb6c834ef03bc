package dev.wireup.supervisor.input;

import dev.wireup.protocol.ByteStrings;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.Set;

/**
 * Paths that lead into {@code /proc/self}, as {@code /dev/fd/3} does. The user means their own process by them. Opened
 * here, they may be a file that the JVM has open, such as the JDK's classes.
 */
public final class OwnEntries {
    private static final Set<Path> SELVES = Set.of(Path.of("/proc/self"), Path.of("/proc/thread-self"));
    private static final int MOST_LINKS = 40;

    private OwnEntries() {}

    /** The entry that the path leads to, such as {@code fd/3}. Both arguments are byte strings. */
    public static Optional<String> behind(String directory, String path) throws IOException {
        Path reached = Path.of("/");
        if (!path.startsWith("/")) {
            reached = new File(ByteStrings.text(directory)).getCanonicalFile().toPath();
        }
        var ahead = new ArrayDeque<Path>();
        push(Path.of(ByteStrings.text(path)), ahead);
        for (int links = 0; !ahead.isEmpty() && links <= MOST_LINKS; ) {
            Path next = reached.resolve(ahead.pop()).normalize();
            if (SELVES.contains(next)) {
                ahead.removeIf(name -> name.toString().equals("."));
                return Optional.of(String.join(
                        "/", ahead.stream().limit(2).map(Path::toString).toList()));
            } else if (Files.isSymbolicLink(next)) {
                Path target = Files.readSymbolicLink(next);
                reached = target.isAbsolute() ? target.getRoot() : reached;
                push(target, ahead);
                links++;
            } else {
                reached = next;
            }
        }
        return Optional.empty();
    }

    /** Passes any other path, and one that leads to a descriptor that this JVM holds for the user. */
    public static void requireHeld(String directory, String path, Set<Integer> held) throws IOException {
        Optional<String> entry = behind(directory, path);
        if (entry.isPresent() && held.stream().noneMatch(number -> entry.get().equals("fd/" + number))) {
            throw new IOException("it names a descriptor that is not open, or another part of /proc/self");
        }
    }

    private static void push(Path path, Deque<Path> ahead) {
        for (int index = path.getNameCount() - 1; index >= 0; index--) {
            ahead.push(path.getName(index));
        }
    }
}
