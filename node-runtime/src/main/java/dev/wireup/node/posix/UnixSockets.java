package dev.wireup.node.posix;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.tree.io.DirectBuffers;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.IntConsumer;

/** Unix sockets as raw descriptors, which can carry others. All are blocking and close-on-exec. */
public final class UnixSockets {
    public static final int MAX_PASSED = 8;

    private static final short AF_UNIX = 1;
    private static final int STREAM = 1 | Descriptors.O_CLOEXEC;
    private static final int SOL_SOCKET = 1;
    private static final int SCM_RIGHTS = 1;
    private static final int SO_PEERCRED = 17;
    private static final int MSG_CMSG_CLOEXEC = 0x40000000;
    private static final int SHUT_RDWR = 2;
    private static final int BACKLOG = 4096;
    private static final int OWNER_ONLY = 0600;

    // Where a msghdr's parts lie in one buffer.
    private static final int CONTROL_LENGTH = 40;
    private static final int VECTOR = 64;
    private static final int CONTROL = 80;
    private static final int RIGHTS = 96;
    private static final int DATA = RIGHTS + MAX_PASSED * Integer.BYTES;

    private UnixSockets() {}

    public static Descriptors.Ends pair() throws SystemError {
        ByteBuffer ends = Descriptors.struct(2 * Integer.BYTES);
        Libc.SOCKETPAIR.checked(AF_UNIX, STREAM, 0, ends);
        return new Descriptors.Ends(ends.getInt(0), ends.getInt(Integer.BYTES));
    }

    public static int connect(String path) throws SystemError {
        int socket = Libc.SOCKET.checked(AF_UNIX, STREAM, 0);
        try {
            ByteBuffer address = addressOf(path);
            Libc.CONNECT.checked(socket, address, address.remaining());
            return socket;
        } catch (SystemError e) {
            Descriptors.close(socket);
            throw e;
        }
    }

    /** Its file is the owner's alone from its first instant. */
    public static int listen(String path) throws SystemError {
        int socket = Libc.SOCKET.checked(AF_UNIX, STREAM, 0);
        try {
            ByteBuffer address = addressOf(path);
            Libc.FCHMOD.checked(socket, OWNER_ONLY);
            Libc.BIND.checked(socket, address, address.remaining());
            Libc.LISTEN.checked(socket, BACKLOG);
            return socket;
        } catch (SystemError e) {
            Descriptors.close(socket);
            throw e;
        }
    }

    public static int accept(int listener) throws SystemError {
        return Libc.ACCEPT4.checked(listener, 0, 0, Descriptors.O_CLOEXEC);
    }

    public static boolean isPeerThisUser(int socket) {
        return credentialsOfPeer(socket).getInt(Integer.BYTES) == Libc.GETEUID.call();
    }

    public static int pidOfPeer(int socket) {
        return credentialsOfPeer(socket).getInt(0);
    }

    /** A pid and a user, which is nobody's if the call fails. */
    private static ByteBuffer credentialsOfPeer(int socket) {
        ByteBuffer credentials = Descriptors.struct(3 * Integer.BYTES).putInt(Integer.BYTES, -1);
        ByteBuffer length = Descriptors.struct(Integer.BYTES).putInt(0, credentials.capacity());
        Libc.GETSOCKOPT.call(socket, SOL_SOCKET, SO_PEERCRED, credentials, length);
        return credentials;
    }

    /** Wakes every thread that waits on it, and tells the peer. */
    public static void shutDown(int socket) {
        Libc.SHUTDOWN.call(socket, SHUT_RDWR);
    }

    /** Sends all of the bytes. The descriptors arrive with the first. */
    public static void send(int socket, byte[] bytes, List<Integer> descriptors) throws SystemError {
        ByteBuffer message = DirectBuffers.take();
        try {
            int count = Math.min(bytes.length, message.capacity() - DATA);
            int rightsBytes = RIGHTS - CONTROL + descriptors.size() * Integer.BYTES;
            layOut(message, count, rightsBytes).put(DATA, bytes, 0, count);
            message.putLong(CONTROL, rightsBytes)
                    .putInt(CONTROL + 8, SOL_SOCKET)
                    .putInt(CONTROL + 12, SCM_RIGHTS);
            for (int index = 0; index < descriptors.size(); index++) {
                message.putInt(RIGHTS + index * Integer.BYTES, descriptors.get(index));
            }
            int sent = Libc.SENDMSG.checked(socket, message, 0);
            Descriptors.write(socket, ByteBuffer.wrap(bytes).position(sent));
        } finally {
            DirectBuffers.give(message);
        }
    }

    /** Reads once, as a byte string that is empty at the end. The descriptors that came go to {@code taker}. */
    public static String receive(int socket, IntConsumer taker) throws SystemError {
        ByteBuffer message = DirectBuffers.take();
        try {
            layOut(message, message.capacity() - DATA, DATA - CONTROL);
            byte[] bytes = new byte[Libc.RECVMSG.checked(socket, message, MSG_CMSG_CLOEXEC)];
            long end = message.getLong(CONTROL_LENGTH) == 0 ? 0 : CONTROL + message.getLong(CONTROL);
            for (int at = RIGHTS; at < end; at += Integer.BYTES) {
                taker.accept(message.getInt(at));
            }
            message.get(DATA, bytes);
            return new String(bytes, ISO_8859_1);
        } finally {
            DirectBuffers.give(message);
        }
    }

    private static ByteBuffer layOut(ByteBuffer message, int dataBytes, int controlBytes) {
        long base = Libc.addressOf(message);
        message.putLong(0, 0).putLong(8, 0).putLong(16, base + VECTOR).putLong(24, 1);
        message.putLong(32, base + CONTROL)
                .putLong(CONTROL_LENGTH, controlBytes)
                .putLong(48, 0);
        return message.putLong(VECTOR, base + DATA).putLong(VECTOR + 8, dataBytes);
    }

    private static ByteBuffer addressOf(String path) {
        ByteBuffer name = Descriptors.cString(path);
        return Descriptors.struct(Short.BYTES + name.remaining())
                .putShort(AF_UNIX)
                .put(name)
                .flip();
    }
}
