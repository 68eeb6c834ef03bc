package dev.wireup.node.posix;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.protocol.ByteStrings;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Opens, reads and writes raw descriptors. All that it opens are close-on-exec. */
public final class Descriptors {
    /** What {@link #read} returns when a non-blocking descriptor has nothing now. */
    public static final int NOTHING_YET = -1;

    static final int O_RDWR = 2;
    static final int O_NONBLOCK = 0x800;
    static final int O_CLOEXEC = 0x80000;
    private static final int O_WRONLY = 1;
    private static final int O_CREAT = 0x40;
    private static final int O_APPEND = 0x400;
    private static final int O_NOCTTY = 0x100;
    private static final int O_PATH = 0x200000;
    private static final int AT_REMOVEDIR = 0x200;
    private static final int F_SETFD = 2;
    private static final int F_SETFL = 4;
    private static final int F_DUPFD_CLOEXEC = 1030;
    private static final int F_SETPIPE_SZ = 1031;
    private static final int F_GETPIPE_SZ = 1032;
    private static final short POLLIN = 1;
    private static final short POLLOUT = 4;
    private static final int PIECE_BYTES = 16 << 10;
    private static final int OWNER_ONLY = 0700;
    private static final int OPEN_TO_ALL = 0777;
    private static final int READ_WRITE_FOR_ALL = 0666;

    /** A pipe or a pseudo-terminal. */
    public record Ends(int reading, int writing) {}

    private Descriptors() {}

    /** Memory to hand to a call. It is copied in and out. */
    public static ByteBuffer struct(int bytes) {
        return ByteBuffer.allocate(bytes).order(ByteOrder.nativeOrder());
    }

    public static ByteBuffer cString(String bytes) {
        return ByteBuffer.wrap((bytes + '\0').getBytes(ISO_8859_1));
    }

    public static Ends pipe() throws SystemError {
        ByteBuffer ends = struct(2 * Integer.BYTES);
        Libc.PIPE2.checked(ends, O_CLOEXEC);
        return new Ends(ends.getInt(0), ends.getInt(Integer.BYTES));
    }

    /** Opens a file for writing, and creates it if need be. A FIFO with no reader is an error, not a wait. */
    public static int create(int directory, String path) throws SystemError {
        return open(directory, path, O_WRONLY | O_CREAT | O_NONBLOCK);
    }

    public static int append(int directory, String path) throws SystemError {
        return open(directory, path, O_WRONLY | O_CREAT | O_NONBLOCK | O_APPEND);
    }

    /** Opens a directory only to change to it. */
    public static int openDirectory(String absolutePath) throws SystemError {
        return open(-1, absolutePath.isEmpty() ? "" : absolutePath + "/.", O_PATH);
    }

    /** Empties a file. A device or a pipe stays as it is. */
    public static void truncate(int descriptor) throws SystemError {
        if (Libc.FTRUNCATE.call(descriptor, 0) < 0 && Libc.errno() != SystemError.EINVAL) {
            throw new SystemError(Libc.errno());
        }
    }

    /** Reads a file up to {@code limit} bytes, and one more if it has them. */
    public static String readFile(int directory, String path, int limit) throws SystemError {
        int descriptor = open(directory, path, 0);
        try {
            var content = new StringBuilder();
            ByteBuffer piece = ByteBuffer.allocate(PIECE_BYTES);
            while (content.length() <= limit && read(descriptor, piece.clear()) > 0) {
                content.append(ISO_8859_1.decode(piece.flip()));
            }
            return content.substring(0, Math.min(content.length(), limit + 1));
        } finally {
            close(descriptor);
        }
    }

    /** Makes a directory that only this user can enter, and opens it. */
    public static int makeDirectory(int directory, String path) throws SystemError {
        Libc.MKDIRAT.checked(directory, cString(path), OWNER_ONLY);
        return open(directory, path, O_PATH);
    }

    /** Like {@code mkdir -p}. */
    public static void makeFolders(int directory, String path) throws IOException {
        for (int end = 1; end <= path.length(); end++) {
            if (end == path.length() || path.charAt(end) == '/') {
                String folder = path.substring(0, end);
                int errno = Libc.MKDIRAT.call(directory, cString(folder), OPEN_TO_ALL) < 0 ? Libc.errno() : 0;
                if (errno != 0 && errno != SystemError.EEXIST) {
                    throw new IOException(
                            "cannot create " + ByteStrings.readable(folder) + ": " + Libc.describe(errno));
                }
            }
        }
    }

    /** Waits until a pipe has no reader, and returns false if the time is over first. */
    public static boolean awaitNoReader(int writing, Duration limit) {
        return Libc.POLL.call(struct(8).putInt(0, writing), 1, limit.toMillis()) > 0;
    }

    /** Returns whether a read would no longer wait. */
    public static boolean awaitReadable(int descriptor, Duration limit) {
        return Libc.POLL.call(struct(8).putInt(0, descriptor).putShort(Integer.BYTES, POLLIN), 1, limit.toMillis()) > 0;
    }

    public static int copy(int descriptor) throws SystemError {
        return Libc.FCNTL.checked(descriptor, F_DUPFD_CLOEXEC, 3);
    }

    public static void removeDirectory(int directory, String path) throws SystemError {
        Libc.UNLINKAT.checked(directory, cString(path), AT_REMOVEDIR);
    }

    public static void setNonBlocking(int descriptor) throws SystemError {
        Libc.FCNTL.checked(descriptor, F_SETFL, O_NONBLOCK);
    }

    /** Has a pipe hold at least so much, if the kernel allows it. Any other descriptor stays as it is. */
    public static void widenPipe(int descriptor, int bytes) {
        int now = Libc.FCNTL.call(descriptor, F_GETPIPE_SZ);
        if (now > 0 && now < bytes) {
            Libc.FCNTL.call(descriptor, F_SETPIPE_SZ, bytes);
        }
    }

    public static void setInheritable(int descriptor) throws SystemError {
        Libc.FCNTL.checked(descriptor, F_SETFD, 0);
    }

    /** Reads once into the buffer, and returns the count, 0 at the end, or {@link #NOTHING_YET}. */
    public static int read(int descriptor, ByteBuffer buffer) throws SystemError {
        while (true) {
            int count = Libc.READ.call(descriptor, buffer, buffer.remaining());
            if (count >= 0) {
                buffer.position(buffer.position() + count);
                return count;
            }
            int errno = Libc.errno();
            if (errno == SystemError.EAGAIN) {
                return NOTHING_YET;
            } else if (errno != SystemError.EINTR) {
                throw new SystemError(errno);
            }
        }
    }

    /** Writes as much as a non-blocking descriptor takes now. */
    public static void writeSome(int descriptor, ByteBuffer buffer) throws SystemError {
        while (buffer.hasRemaining()) {
            int count = Libc.WRITE.call(descriptor, buffer, buffer.remaining());
            int errno = count < 0 ? Libc.errno() : 0;
            if (count >= 0) {
                buffer.position(buffer.position() + count);
            } else if (errno == SystemError.EAGAIN) {
                return;
            } else if (errno != SystemError.EINTR) {
                throw new SystemError(errno);
            }
        }
    }

    /** Writes all of the buffer, waiting as long as the reader takes, even on a descriptor that is non-blocking. */
    public static void write(int descriptor, ByteBuffer buffer) throws SystemError {
        write(descriptor, buffer, () -> false);
    }

    /** The same, but the rest is dropped once it is abandoned, which a {@link SyscallInterrupter} makes it notice. */
    public static void write(int descriptor, ByteBuffer buffer, BooleanSupplier abandoned) throws SystemError {
        while (buffer.hasRemaining() && !abandoned.getAsBoolean()) {
            int count = Libc.WRITE.call(descriptor, buffer, buffer.remaining());
            int errno = count < 0 ? Libc.errno() : 0;
            if (count >= 0) {
                buffer.position(buffer.position() + count);
            } else if (errno == SystemError.EAGAIN) {
                Libc.POLL.call(struct(8).putInt(0, descriptor).putShort(Integer.BYTES, POLLOUT), 1, -1);
            } else if (errno != SystemError.EINTR) {
                throw new SystemError(errno);
            }
        }
    }

    /** For pipes and sockets, where closing cannot lose anything. */
    public static void close(int descriptor) {
        Libc.CLOSE.call(descriptor);
    }

    /** For files: a network file system may report a failed write only now. */
    public static void closeChecked(int descriptor) throws SystemError {
        Libc.CLOSE.checked(descriptor);
    }

    static int open(int directory, String path, int flags) throws SystemError {
        return Libc.OPENAT.checked(directory, cString(path), flags | O_CLOEXEC | O_NOCTTY, READ_WRITE_FOR_ALL);
    }
}
