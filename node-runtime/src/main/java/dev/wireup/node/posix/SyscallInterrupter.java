package dev.wireup.node.posix;

/** Cuts short the system call that another thread waits in, which {@code Thread.interrupt} cannot do for ours. */
public final class SyscallInterrupter {
    private static final int SIGURG = 23;

    private long thread;

    /** From the thread itself, which must {@link #leave} before it ends. */
    public synchronized void enter() {
        thread = Libc.PTHREAD_SELF.invoke();
    }

    public synchronized void leave() {
        thread = 0;
    }

    /** A call that has not begun is not affected, so it may take several. */
    public synchronized void send() {
        if (thread != 0) {
            // Any harmless function will do for a handler. With no flags, the call is not restarted.
            Libc.SIGACTION.call(SIGURG, Descriptors.struct(256).putLong(0, Libc.GETEUID.address()), 0);
            Libc.PTHREAD_KILL.call(thread, SIGURG);
        }
    }
}
