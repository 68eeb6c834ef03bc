package dev.wireup.launcher.pool;

import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.SystemError;
import dev.wireup.node.posix.UnixSockets;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.tree.Timers;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.TreeSet;

/** {@code wireup pool list} and {@code stop}. */
public final class PoolClient {
    private static final Duration ANSWER_PATIENCE = Duration.ofSeconds(5);
    private static final Duration STOP_PATIENCE = Duration.ofSeconds(60);
    private static final Duration POLL_INTERVAL = Duration.ofMillis(10);

    private PoolClient() {}

    private record Answer(long pid, String text) {}

    /** A line for each of this user's pools. */
    public static String list() throws IOException, InterruptedException {
        var lines = new TreeSet<String>();
        for (String name : StartNotes.names()) {
            StartNotes.awaitFailure(name).ifPresent(why -> lines.add(name + ": could not start: " + why + "\n"));
        }
        String prefix = PoolSocket.prefix();
        try (DirectoryStream<Path> sockets = Files.newDirectoryStream(PoolSocket.FOLDER, prefix + "*")) {
            for (Path socket : sockets) {
                String name = socket.getFileName().toString().substring(prefix.length());
                try {
                    ask(name, "describe")
                            .ifPresent(pool -> lines.add(name + ": pid " + pool.pid() + ", " + pool.text()));
                } catch (IOException e) {
                    lines.add(name + ": does not answer\n");
                }
            }
        }
        return String.join("", lines);
    }

    /** Returns when its processes have gone. Unless a pool has the name {@code auto}, that means the caller's own. */
    public static void stop(String name, String callersAutomatic) throws IOException, InterruptedException {
        if (!stop(name) && !(name.equals("auto") && stop(callersAutomatic))) {
            throw new IOException("the pool " + name + " is not running");
        }
    }

    /** Returns whether there was such a pool. One that could not start is forgotten, so the next job tries again. */
    private static boolean stop(String name) throws IOException, InterruptedException {
        if (StartNotes.awaitFailure(name).isPresent()) {
            StartNotes.remove(name);
            return true;
        }
        Optional<Answer> answer = ask(name, "stop");
        if (answer.isPresent()) {
            awaitEnd(name, answer.get().pid());
        }
        return answer.isPresent();
    }

    private static void awaitEnd(String name, long pid) throws IOException, InterruptedException {
        long deadline = System.nanoTime() + STOP_PATIENCE.toNanos();
        // ProcessHandle takes a zombie for alive, and a container's first process may never reap one.
        while (Files.exists(Path.of("/proc/" + pid + "/exe"))) {
            if (System.nanoTime() - deadline > 0) {
                throw new IOException("the pool " + name + " (pid " + pid + ") has not ended within "
                        + Timers.describe(STOP_PATIENCE));
            }
            Thread.sleep(POLL_INTERVAL.toMillis());
        }
    }

    private static Optional<Answer> ask(String name, String question) throws IOException {
        Path path = PoolSocket.pathOf(name);
        int socket;
        try {
            socket = UnixSockets.connect(path.toString());
        } catch (SystemError e) {
            PoolSocket.removeIfStale(path);
            return Optional.empty();
        }
        try {
            if (!UnixSockets.isPeerThisUser(socket)) {
                return Optional.empty();
            }
            Descriptors.write(socket, Descriptors.cString(PoolSocket.GREETING + question + '\0'));
            String line = Descriptors.awaitReadable(socket, ANSWER_PATIENCE)
                    ? UnixSockets.receive(socket, Descriptors::close)
                    : "";
            if (!line.matches("\\d{1,9} .*\n")) {
                throw new IOException(
                        "the pool " + name + " does not answer; its JVM has pid " + UnixSockets.pidOfPeer(socket));
            }
            String[] parts = ByteStrings.text(line).split(" ", 2);
            return Optional.of(new Answer(Long.parseLong(parts[0]), parts[1]));
        } finally {
            Descriptors.close(socket);
        }
    }
}
