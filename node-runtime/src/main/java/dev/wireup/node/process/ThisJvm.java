package dev.wireup.node.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.Libc;
import dev.wireup.node.posix.SystemError;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Collection;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * This JVM as the parent. It must be a subreaper: then orphans come to it too, and having no child means having no
 * descendant. The thread that starts children must outlive them, since the kernel kills them when it ends.
 *
 * <p>A child begins as {@code wireup-exec}. Its instructions go down a pipe, so that the user's variables, such as
 * LD_PRELOAD, do not act on it.
 */
public final class ThisJvm implements Parent {
    private static final String EXEC = "wireup-exec";
    private static final int POSIX_SPAWN_SETPGROUP = 2;
    private static final int ATTRIBUTES_BYTES = 512;
    private static final int RUSAGE_BYTES = 144;

    private final ByteBuffer execPath;
    private final ByteBuffer arguments = ByteBuffer.allocateDirect(64).order(ByteOrder.nativeOrder());
    private final Semaphore news = new Semaphore(0);
    private volatile boolean sealed;

    /** Null while no thread reaps. Guarded by this. */
    private @Nullable Listener listener;

    /** {@code folder}, a byte string, holds {@code wireup-exec}. */
    public ThisJvm(String folder) {
        execPath = Descriptors.cString(folder + "/" + EXEC);
    }

    @Override
    public synchronized void report(Listener given) {
        if (listener == null) {
            var reaper = new Thread(this::reap, "wireup-reaper");
            reaper.setDaemon(true);
            reaper.start();
        }
        listener = given;
        sealed = false;
    }

    @Override
    public int start(String instructions, Collection<Integer> descriptors) throws SystemError {
        for (int descriptor : descriptors) {
            Descriptors.setInheritable(descriptor);
        }
        Descriptors.Ends pipe = Descriptors.pipe();
        try {
            int pid = spawn(pipe.reading());
            news.release();
            Descriptors.write(pipe.writing(), ByteBuffer.wrap(instructions.getBytes(ISO_8859_1)));
            return pid;
        } finally {
            Descriptors.close(pipe.writing());
        }
    }

    @Override
    public int startMeasured(String instructions, Collection<Integer> descriptors) throws SystemError {
        Descriptors.Ends copysPid = Descriptors.pipe();
        try {
            int first;
            try {
                Descriptors.setInheritable(copysPid.writing());
                first = start("o" + copysPid.writing() + '\0' + instructions, descriptors);
            } finally {
                Descriptors.close(copysPid.writing());
            }
            ByteBuffer pid = Descriptors.struct(Integer.BYTES);
            return Descriptors.read(copysPid.reading(), pid) == Integer.BYTES ? pid.getInt(0) : first;
        } finally {
            Descriptors.close(copysPid.reading());
        }
    }

    /**
     * Moves to a session of its own, which Linux's autogroup scheduler weighs against the ranks' as a whole. Otherwise
     * nearly every reply makes the rank that it wakes preempt the agent.
     */
    @Override
    public void onRanksStarted() {
        Libc.SETSID.call();
    }

    @Override
    public void seal() {
        sealed = true;
        news.release();
    }

    @Override
    public Optional<ProcessHandle> handle() {
        return Optional.of(ProcessHandle.current());
    }

    private int spawn(int instructions) throws SystemError {
        try {
            Descriptors.setInheritable(instructions);
            ByteBuffer attributes = Descriptors.struct(ATTRIBUTES_BYTES);
            // It leads a process group from its first instant, so that no signal can miss it.
            Libc.POSIX_SPAWNATTR_INIT.call(attributes);
            Libc.POSIX_SPAWNATTR_SETFLAGS.call(attributes, POSIX_SPAWN_SETPGROUP);
            // Two pointers and a null one, and then the two strings.
            long strings = Libc.addressOf(arguments.clear()) + 3 * Long.BYTES;
            arguments.putLong(strings).putLong(strings + EXEC.length() + 1).putLong(0);
            arguments.put(Descriptors.cString(EXEC + '\0' + instructions)).clear();
            ByteBuffer pid = Descriptors.struct(Integer.BYTES);
            int errno = Libc.POSIX_SPAWN.call(pid, execPath, 0, attributes, arguments, 0);
            if (errno != 0) {
                throw new SystemError(errno);
            }
            return pid.getInt(0);
        } finally {
            Descriptors.close(instructions);
        }
    }

    private void reap() {
        ByteBuffer status = Descriptors.struct(Integer.BYTES);
        ByteBuffer usage = Descriptors.struct(RUSAGE_BYTES);
        while (true) {
            boolean last = sealed;
            int pid = Libc.WAIT4.call(-1, status, 0, usage);
            if (pid > 0) {
                long micros = 1_000_000 * (usage.getLong(0) + usage.getLong(16)) + usage.getLong(8) + usage.getLong(24);
                onExit(pid, status.getInt(0), new Usage(micros, usage.getLong(32)));
            } else if (Libc.errno() != SystemError.EINTR) {
                if (last && endIfSealed()) {
                    return;
                }
                news.acquireUninterruptibly();
            }
        }
    }

    private synchronized void onExit(int pid, int waitStatus, Usage usage) {
        requireNonNull(listener).onExit(pid, waitStatus, usage);
    }

    private synchronized boolean endIfSealed() {
        if (sealed) {
            requireNonNull(listener).onChildless();
            listener = null;
        }
        return listener == null;
    }
}
