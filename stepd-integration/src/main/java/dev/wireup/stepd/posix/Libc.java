package dev.wireup.stepd.posix;

import java.nio.ByteBuffer;
import jnr.ffi.LibraryLoader;

/**
 * The calls that every launch makes, bound through JNR-FFI. JNR-POSIX lacks half of them, and loading it takes longer
 * than the rest of a launch. No annotation appears here, since each would cost a generated class.
 */
public interface Libc {
    Libc CALLS = LibraryLoader.create(Libc.class).failImmediately().load("libc.so.6");

    int openat(int directory, ByteBuffer path, int flags, int mode);

    int unlinkat(int directory, ByteBuffer path, int flags);

    int close(int descriptor);

    long read(int descriptor, ByteBuffer buffer, long count);

    long write(int descriptor, ByteBuffer buffer, long count);

    int pipe2(ByteBuffer descriptors, int flags);

    int fcntl(int descriptor, int command, int argument);

    int ioctl(int descriptor, long request, ByteBuffer argument);

    int poll(ByteBuffer descriptors, long count, int timeoutMillis);

    int eventfd(int initial, int flags);

    int epoll_create1(int flags);

    int epoll_ctl(int epoll, int operation, int descriptor, ByteBuffer event);

    int epoll_wait(int epoll, ByteBuffer events, int count, int timeoutMillis);

    int isatty(int descriptor);

    int unlockpt(int master);

    int ptsname_r(int master, ByteBuffer name, long size);

    int tcgetattr(int descriptor, ByteBuffer settings);

    int tcsetattr(int descriptor, int when, ByteBuffer settings);

    int posix_spawnattr_init(ByteBuffer attributes);

    int posix_spawnattr_setflags(ByteBuffer attributes, int flags);

    int posix_spawn(
            ByteBuffer pid,
            ByteBuffer path,
            long fileActions,
            ByteBuffer attributes,
            String[] arguments,
            long variables);

    int waitpid(int pid, ByteBuffer status, int options);

    int killpg(int group, int signal);

    String strerror(int errno);
}
