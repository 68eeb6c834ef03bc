package dev.wireup.stepd.process;

import dev.wireup.stepd.posix.Descriptors;
import dev.wireup.stepd.posix.Libc;
import dev.wireup.stepd.posix.SystemError;
import java.nio.ByteBuffer;
import java.util.concurrent.Semaphore;

/**
 * A thread that reaps every child of this process. The process must be a subreaper: then orphans come to it too, and
 * having no child means having no descendant.
 */
public final class Reaper {
    private static final int RUSAGE_BYTES = 144;

    private final Listener listener;
    private final Semaphore news = new Semaphore(0);
    private volatile boolean sealed;

    /** Of a process and the descendants that it has waited for. */
    public record Usage(long cpuMicros, long peakKibibytes) {}

    /** Called on the reaper's thread. */
    public interface Listener {
        void onExit(int pid, int waitStatus, Usage usage);

        /** The last call, and only after {@link #seal}. */
        void onChildless();
    }

    public Reaper(Listener listener) {
        this.listener = listener;
    }

    public void start() {
        var thread = new Thread(this::run, "wireup-reaper");
        thread.setDaemon(true);
        thread.start();
    }

    public void childStarted() {
        news.release();
    }

    /** No more children will be started. */
    public void seal() {
        sealed = true;
        news.release();
    }

    private void run() {
        ByteBuffer status = Descriptors.struct(Integer.BYTES);
        ByteBuffer usage = Descriptors.struct(RUSAGE_BYTES);
        while (true) {
            boolean last = sealed;
            int pid = Libc.WAIT4.call(-1, status, 0, usage);
            if (pid > 0) {
                long micros = 1_000_000 * (usage.getLong(0) + usage.getLong(16)) + usage.getLong(8) + usage.getLong(24);
                listener.onExit(pid, status.getInt(0), new Usage(micros, usage.getLong(32)));
            } else if (Libc.errno() != SystemError.EINTR) {
                if (last) {
                    listener.onChildless();
                    return;
                }
                news.acquireUninterruptibly();
            }
        }
    }
}
