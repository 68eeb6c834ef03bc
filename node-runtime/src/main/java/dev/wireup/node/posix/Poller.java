package dev.wireup.node.posix;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Waits for raw descriptors to be readable. One thread waits; any may add, remove and wake. */
public final class Poller {
    private static final int EPOLLIN = 1;
    private static final int EPOLLOUT = 4;
    private static final int EPOLLET = 1 << 31;
    private static final int EPOLLONESHOT = 1 << 30;
    private static final int ADD = 1;
    private static final int REMOVE = 2;
    private static final int MAX_EVENTS = 64;
    /** {@code epoll_event} is packed on x86-64 alone. */
    private static final int DATA_OFFSET = System.getProperty("os.arch").equals("amd64") ? 4 : 8;

    private static final int EVENT_BYTES = DATA_OFFSET + Long.BYTES;

    private final int epoll;
    private final int bell;
    private final ByteBuffer events = Descriptors.struct(MAX_EVENTS * EVENT_BYTES);
    private boolean closed;

    public Poller() throws SystemError {
        epoll = Libc.EPOLL_CREATE1.checked(Descriptors.O_CLOEXEC);
        bell = Libc.EVENTFD.checked(0, Descriptors.O_CLOEXEC | Descriptors.O_NONBLOCK);
        add(bell);
    }

    public void add(int descriptor) throws SystemError {
        Libc.EPOLL_CTL.checked(epoll, ADD, descriptor, event(EPOLLIN, descriptor));
    }

    /** Returns false for a file, which is always ready. */
    public boolean addIfWaitable(int descriptor) {
        return Libc.EPOLL_CTL.call(epoll, ADD, descriptor, event(EPOLLIN, descriptor)) == 0;
    }

    /** Reports a pipe that was full when it has room again, and one whose reader has gone. */
    public void addForRoom(int descriptor) throws SystemError {
        Libc.EPOLL_CTL.checked(epoll, ADD, descriptor, event(EPOLLOUT | EPOLLET, descriptor));
    }

    /** Reports a pipe or socket once, when its reader has gone. A file has no reader, and is never reported. */
    public void addForHangUp(int descriptor) {
        Libc.EPOLL_CTL.call(epoll, ADD, descriptor, event(EPOLLONESHOT, descriptor));
    }

    private static ByteBuffer event(int flags, int descriptor) {
        return Descriptors.struct(EVENT_BYTES).putInt(0, flags).putInt(DATA_OFFSET, descriptor);
    }

    /** Before closing: a child between fork and exec would otherwise keep the descriptor watched. */
    public void remove(int descriptor) {
        Libc.EPOLL_CTL.call(epoll, REMOVE, descriptor, Descriptors.struct(EVENT_BYTES));
    }

    /** Makes the present or next {@link #await} return. */
    public synchronized void wake() {
        if (!closed) {
            Libc.WRITE.call(bell, Descriptors.struct(Long.BYTES).putLong(0, 1), Long.BYTES);
        }
    }

    /** Only {@link #wake} may still be called. */
    public synchronized void close() {
        closed = true;
        Descriptors.close(epoll);
        Descriptors.close(bell);
    }

    /** The descriptors that are readable or at their end, perhaps none. A timeout of -1 is no timeout. */
    public List<Integer> await(int timeoutMillis) throws SystemError {
        int count = Libc.EPOLL_WAIT.call(epoll, events, MAX_EVENTS, timeoutMillis);
        if (count < 0 && Libc.errno() != SystemError.EINTR) {
            throw new SystemError(Libc.errno());
        }
        var ready = new ArrayList<Integer>();
        for (int i = 0; i < count; i++) {
            int descriptor = events.getInt(i * EVENT_BYTES + DATA_OFFSET);
            if (descriptor == bell) {
                Descriptors.read(bell, Descriptors.struct(Long.BYTES));
            } else {
                ready.add(descriptor);
            }
        }
        return ready;
    }
}
