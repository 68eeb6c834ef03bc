package dev.wireup.launcher.pool;

import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.Libc;
import dev.wireup.node.posix.SystemError;
import dev.wireup.node.posix.UnixSockets;
import dev.wireup.tree.link.Entropy;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.OptionalInt;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.LoggerFactory;

/**
 * Where a pool is found: {@code /tmp/wireup-pool-UID-NAME}. Both ends check that the other is the same user.
 *
 * <p>This is format 1, which every version of Wireup speaks. A request is fields, each ended by a NUL, and an empty
 * field. The first is {@code wireup-pool 1 QUESTION}.
 *
 * <ul>
 *   <li>{@code describe} and {@code stop} are answered with a line: the pool's pid, a space and text for a person.
 *   <li>{@code job BUILD} is followed by the launch request, and carries descriptors.
 *       A field {@code eNAME=VALUE} is a variable. The answer is {@code y}, after which the socket is the front end's
 *       control socket, or {@code c} for a cold start and then fields: {@code n} continues "the pool NAME" in a
 *       notice, and {@code d} is one of the pool's options.
 * </ul>
 */
final class PoolSocket {
    static final String GREETING = "wireup-pool 1 ";
    static final Path FOLDER = Path.of("/tmp");

    private final Path path;
    private final Object identity;
    private final int listener;
    private volatile boolean closed;

    private PoolSocket(Path path, Object identity, int listener) {
        this.path = path;
        this.identity = identity;
        this.listener = listener;
    }

    static String prefix() {
        return "wireup-pool-" + Integer.toUnsignedString(Libc.GETEUID.call()) + "-";
    }

    static Path pathOf(String name) {
        return FOLDER.resolve(prefix() + name);
    }

    /** The name appears only once the socket listens, so that no rival takes it for a dead pool's. */
    static PoolSocket claim(String name) throws IOException {
        Path path = pathOf(name);
        Path draft = FOLDER.resolve(".wireup-" + Entropy.hex(8));
        int listener = UnixSockets.listen(draft.toString());
        try {
            removeIfStale(path);
            Files.createLink(path, draft);
            return new PoolSocket(path, identityOf(draft), listener);
        } catch (FileAlreadyExistsException e) {
            boolean ours = Files.getOwner(path, LinkOption.NOFOLLOW_LINKS).equals(Files.getOwner(draft));
            throw new IOException(ours ? "the pool " + name + " is running already" : path + " is another user's", e);
        } finally {
            Files.delete(draft);
        }
    }

    static void removeIfStale(Path path) {
        try {
            Descriptors.close(UnixSockets.connect(path.toString()));
        } catch (SystemError e) {
            if (e.errno() == SystemError.ECONNREFUSED) {
                path.toFile().delete();
            }
        }
    }

    /** The next connection of this user's, or nothing once the socket is closed. */
    OptionalInt accept() {
        while (!closed) {
            try {
                int socket = UnixSockets.accept(listener);
                if (UnixSockets.isPeerThisUser(socket)) {
                    return OptionalInt.of(socket);
                }
                Descriptors.close(socket);
            } catch (SystemError e) {
                // Most likely it has no descriptor to spare, and will have when a job ends.
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(closed ? 0 : 50));
            }
        }
        return OptionalInt.empty();
    }

    /** Harmless twice. */
    synchronized void close() {
        if (!closed) {
            closed = true;
            try {
                // Somebody may have removed it, and started another pool under its name.
                if (identityOf(path).equals(identity)) {
                    Files.delete(path);
                }
            } catch (IOException e) {
                LoggerFactory.getLogger(PoolSocket.class).debug("The socket has gone: {}", e.toString());
            }
            UnixSockets.shutDown(listener);
        }
    }

    private static Object identityOf(Path socket) throws IOException {
        return Files.getAttribute(socket, "fileKey");
    }
}
