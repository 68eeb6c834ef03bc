package dev.wireup.node.context;

import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.SystemError;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.files.BytePaths;
import dev.wireup.stepd.files.Leftovers;
import dev.wireup.tree.io.Acceptor;
import dev.wireup.tree.link.Entropy;
import java.io.File;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The private folder that the front end made. It exists only while something is in it, so that even a kill of every
 * process seldom leaves it. The keeper removes it if this JVM cannot.
 */
public final class Scratch {

    private final int callerDirectory;
    private final String path;
    private final String socketPrefix;
    /** The pool's, if this is a pooled job's. */
    private final @Nullable Scratch owner;

    private final Set<Path> sockets = new HashSet<>();
    private int descriptor;
    private long serial;
    private final List<Path> kept = new ArrayList<>();
    private @Nullable Path sharedMemory;
    private @Nullable Path session;

    /** A listener, and the removal of its file, which leaves its connections good and is harmless twice. */
    public record Socket(ServerSocketChannel listener, String path, Runnable remove) {}

    public Scratch(int descriptor, int callerDirectory, String path) {
        this(descriptor, callerDirectory, path, "pmi", null);
    }

    private Scratch(int descriptor, int callerDirectory, String path, String socketPrefix, @Nullable Scratch owner) {
        this.socketPrefix = socketPrefix;
        this.owner = owner;
        this.descriptor = descriptor;
        this.callerDirectory = callerDirectory;
        this.path = path;
    }

    /** Whether it is a pool's. */
    boolean isBorrowed() {
        return owner != null;
    }

    /** As the caller would name it. */
    public String path() {
        return path;
    }

    /** From now on {@link #keepFolder} gives a private folder in this one. Harmless twice, or with an empty path. */
    public synchronized void keepSessionIn(String root) throws IOException {
        if (session != null || root.isEmpty()) {
            return;
        }
        Descriptors.makeFolders(callerDirectory, root);
        Path folder = Path.of(ByteStrings.text(root), "wireup-session-" + Entropy.hex(8));
        // A keeper finds it by this link.
        Files.createSymbolicLink(Path.of(ByteStrings.text(keepFolder()), "wireup-session"), folder);
        try {
            Descriptors.close(Descriptors.makeDirectory(callerDirectory, ByteStrings.ofText(folder.toString())));
        } catch (SystemError e) {
            throw new IOException("cannot make a folder in " + ByteStrings.readable(root) + ": " + e.getMessage(), e);
        }
        session = folder;
        kept.add(folder);
    }

    /** The absolute path of the folder, which then stays to the end. */
    public synchronized String keepFolder() throws IOException {
        if (session != null) {
            return ByteStrings.ofText(session.toString());
        }
        remake();
        Path folder = Path.of("/proc/self/fd/" + descriptor).toRealPath();
        kept.add(folder);
        return ByteStrings.ofText(folder.toString());
    }

    /** The same, for a second folder in /dev/shm. */
    public synchronized String keepSharedMemory() throws IOException {
        if (owner != null) {
            return owner.keepSharedMemory();
        } else if (sharedMemory == null) {
            // A keeper finds it by the first, even that of a launcher whose daemon we are.
            keepFolder();
            sharedMemory = Leftovers.makePrivate(Path.of("/dev/shm", BytePaths.fileName(path) + "-shm"));
            kept.add(sharedMemory);
        }
        return sharedMemory.toString();
    }

    /** A pool's is left alone, since other jobs use it. */
    public synchronized void emptySharedMemory() {
        File[] files = sharedMemory == null ? null : sharedMemory.toFile().listFiles();
        for (File file : files == null ? new File[0] : files) {
            Leftovers.removeFolder(file.toPath());
        }
    }

    /** After {@link #keepFolder}: the same folder for a pooled job, which removes only its own sockets. */
    synchronized Scratch forPooledJob() {
        return new Scratch(descriptor, callerDirectory, path, socketPrefix + serial++ + "-", this);
    }

    /** As this JVM ends, in case the keeper has been killed. */
    public void removeKept() {
        for (Path folder : List.copyOf(kept)) {
            Leftovers.removeFolder(folder);
        }
    }

    public synchronized Socket listen() throws IOException {
        remake();
        // A socket's path must fit in 108 bytes, which the folder's real one need not.
        Path socket = Path.of("/proc/self/fd/" + descriptor + "/" + socketPrefix + serial++);
        try {
            ServerSocketChannel listener = Acceptor.bind(UnixDomainSocketAddress.of(socket));
            sockets.add(socket);
            return new Socket(listener, socket.toString(), () -> remove(socket));
        } catch (IOException e) {
            throw cannotMake("a socket in ", Objects.requireNonNullElse(e.getCause(), e));
        }
    }

    /** Harmless twice. */
    public synchronized void remove() {
        List.copyOf(sockets).forEach(this::remove);
        removeIfEmpty();
    }

    private void remake() throws IOException {
        try {
            descriptor = descriptor < 0 ? Descriptors.makeDirectory(callerDirectory, path) : descriptor;
        } catch (SystemError e) {
            throw cannotMake("", e);
        }
    }

    private IOException cannotMake(String what, Throwable cause) {
        return new IOException(
                "cannot make " + what + ByteStrings.readable(path) + ": " + cause.getMessage()
                        + "; TMPDIR chooses the place",
                cause);
    }

    private synchronized void remove(Path socket) {
        if (sockets.remove(socket) && socket.toFile().delete()) {
            removeIfEmpty();
        }
    }

    private void removeIfEmpty() {
        try {
            if (owner == null && kept.isEmpty() && sockets.isEmpty() && descriptor >= 0) {
                Descriptors.removeDirectory(callerDirectory, path);
                Descriptors.close(descriptor);
                descriptor = -1;
            }
        } catch (IOException e) {
            LoggerFactory.getLogger(Scratch.class).warn("Cannot remove {}", ByteStrings.readable(path), e);
        }
    }
}
