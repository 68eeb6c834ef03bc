package dev.wireup.stepd.posix;

import java.io.IOException;

/** A failed system call. The message is {@code strerror}'s. */
public final class SystemError extends IOException {
    public static final int EINTR = 4;
    public static final int EAGAIN = 11;
    public static final int EPIPE = 32;

    private final int errno;

    public SystemError(int errno) {
        super(Libc.CALLS.strerror(errno));
        this.errno = errno;
    }

    /** The calling thread's {@code errno}. */
    public static int last() {
        return jnr.ffi.Runtime.getSystemRuntime().getLastError();
    }

    /** Passes a call's result on, unless it is the -1 of failure. */
    public static int check(int result) throws SystemError {
        if (result < 0) {
            throw new SystemError(last());
        }
        return result;
    }

    public int errno() {
        return errno;
    }
}
