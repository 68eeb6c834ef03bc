package dev.wireup.node.posix;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.kenai.jffi.ArrayFlags;
import com.kenai.jffi.CallContext;
import com.kenai.jffi.CallingConvention;
import com.kenai.jffi.HeapInvocationBuffer;
import com.kenai.jffi.Invoker;
import com.kenai.jffi.LastError;
import com.kenai.jffi.MemoryIO;
import com.kenai.jffi.Type;
import dev.wireup.tree.io.Jffi;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.Locale;

/**
 * The C functions that the launcher calls, through jffi, the layer under JNR-POSIX. JNR-POSIX lacks half of them, and
 * loading it takes longer than the whole of a launch.
 */
public enum Libc {
    OPENAT,
    UNLINKAT,
    MKDIRAT,
    CLOSE,
    FTRUNCATE,
    READ,
    WRITE,
    PIPE2,
    FCNTL,
    IOCTL,
    POLL,
    EVENTFD,
    EPOLL_CREATE1,
    EPOLL_CTL,
    EPOLL_WAIT,
    UNLOCKPT,
    PTSNAME_R,
    TCGETATTR,
    TCSETATTR,
    POSIX_SPAWNATTR_INIT,
    POSIX_SPAWNATTR_SETFLAGS,
    POSIX_SPAWN,
    WAIT4,
    KILL,
    KILLPG,
    SETSID,
    GETPID,
    GETEUID,
    FCHMOD,
    SOCKET,
    SOCKETPAIR,
    CONNECT,
    BIND,
    LISTEN,
    ACCEPT4,
    SHUTDOWN,
    GETSOCKOPT,
    SENDMSG,
    RECVMSG,
    SIGACTION,
    PTHREAD_SELF,
    PTHREAD_KILL,
    STRERROR;

    private static final int MAX_ARGUMENTS = 6;

    /** On 64-bit Linux, integers and pointers travel in the same registers, and a function ignores spare ones. */
    private static final CallContext SIGNATURE = CallContext.getCallContext(
            Type.POINTER,
            Collections.nCopies(MAX_ARGUMENTS, Type.POINTER).toArray(new Type[0]),
            CallingConvention.DEFAULT,
            true);

    private final long address = Jffi.LIBC.getSymbolAddress(name().toLowerCase(Locale.ROOT));

    /**
     * Calls a function whose result fits an int.
     *
     * @param arguments numbers, and byte buffers for pointers; a heap buffer is copied in and out
     */
    public int call(Object... arguments) {
        return (int) invoke(arguments);
    }

    /** The same, for a function that fails by returning -1. */
    public int checked(Object... arguments) throws SystemError {
        int result = call(arguments);
        if (result < 0) {
            throw new SystemError(errno());
        }
        return result;
    }

    /** Of the calling thread's last call. */
    public static int errno() {
        return LastError.getInstance().get();
    }

    public static String describe(int errno) {
        return new String(MemoryIO.getInstance().getZeroTerminatedByteArray(STRERROR.invoke(errno)), UTF_8);
    }

    public static long addressOf(ByteBuffer direct) {
        return MemoryIO.getInstance().getDirectBufferAddress(direct) + direct.position();
    }

    long address() {
        return address;
    }

    long invoke(Object... arguments) {
        long[] words = new long[MAX_ARGUMENTS];
        for (int i = 0; i < arguments.length; i++) {
            if (!(arguments[i] instanceof ByteBuffer buffer)) {
                words[i] = ((Number) arguments[i]).longValue();
            } else if (buffer.isDirect()) {
                words[i] = addressOf(buffer);
            } else {
                return invokeCopying(arguments);
            }
        }
        return Invoker.getInstance()
                .invokeN6(SIGNATURE, address, words[0], words[1], words[2], words[3], words[4], words[5]);
    }

    @SuppressWarnings("ByteBufferBackingArray") // Heap buffers here wrap a whole array.
    private long invokeCopying(Object... arguments) {
        var call = new HeapInvocationBuffer(SIGNATURE);
        for (int i = 0; i < MAX_ARGUMENTS; i++) {
            Object argument = i < arguments.length ? arguments[i] : 0;
            if (!(argument instanceof ByteBuffer buffer)) {
                call.putAddress(((Number) argument).longValue());
            } else if (buffer.isDirect()) {
                call.putAddress(addressOf(buffer));
            } else {
                call.putArray(buffer.array(), buffer.position(), buffer.remaining(), ArrayFlags.IN | ArrayFlags.OUT);
            }
        }
        return Invoker.getInstance().invokeAddress(SIGNATURE, address, call);
    }
}
