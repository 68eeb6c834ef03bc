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
    private final Listener listener;
    private final Semaphore news = new Semaphore(0);
    private volatile boolean sealed;

    /** Called on the reaper's thread. */
    public interface Listener {
        void onExit(int pid, int waitStatus);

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
        while (true) {
            boolean last = sealed;
            int pid = Libc.WAITPID.call(-1, status, 0);
            if (pid > 0) {
                listener.onExit(pid, status.getInt(0));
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
