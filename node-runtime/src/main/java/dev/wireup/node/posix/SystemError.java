package dev.wireup.node.posix;

import java.io.IOException;

/** A failed system call. The message is {@code strerror}'s. */
public final class SystemError extends IOException {
    public static final int EINTR = 4;
    static final int EAGAIN = 11;
    static final int EEXIST = 17;
    static final int EINVAL = 22;
    public static final int EBADF = 9;
    public static final int EPIPE = 32;

    public static final int ENOBUFS = 105;
    public static final int ECONNREFUSED = 111;

    private final int errno;

    public SystemError(int errno) {
        super(Libc.describe(errno));
        this.errno = errno;
    }

    public int errno() {
        return errno;
    }
}
