package dev.wireup.launcher.frontend;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.posix.Descriptors;
import dev.wireup.tree.io.Acceptor;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.slf4j.LoggerFactory;

/** The private folder that the front end made for the PMI socket. The keeper removes it if this JVM cannot. */
public final class Scratch {
    private final Path socket;
    private final int callerDirectory;
    private final String path;
    private boolean removed;

    Scratch(int descriptor, int callerDirectory, String path) {
        // A socket's path must fit in 108 bytes, which the folder's real one need not.
        socket = Path.of("/proc/self/fd/" + descriptor + "/pmi");
        this.callerDirectory = callerDirectory;
        this.path = path;
    }

    /** As the caller would name it. */
    public String path() {
        return path;
    }

    public ServerSocketChannel listen() throws IOException {
        return Acceptor.bind(UnixDomainSocketAddress.of(socket));
    }

    /** Connections that have been made stay good. Harmless twice. */
    public synchronized void remove() {
        if (removed) {
            return;
        }
        removed = true;
        try {
            Files.deleteIfExists(socket);
            Descriptors.removeDirectory(callerDirectory, path);
        } catch (IOException e) {
            LoggerFactory.getLogger(Scratch.class).warn("Cannot remove {}", ByteStrings.readable(path), e);
        }
    }
}
