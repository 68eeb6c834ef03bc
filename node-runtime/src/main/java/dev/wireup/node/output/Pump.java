package dev.wireup.node.output;

import static java.util.Objects.requireNonNull;

import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.Poller;
import dev.wireup.node.posix.SyscallInterrupter;
import dev.wireup.node.posix.SystemError;
import dev.wireup.supervisor.threads.Workers;
import dev.wireup.tree.io.DirectBuffers;
import dev.wireup.tree.io.Waits;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** A thread that moves bytes from sources to its target. Any thread may call it. */
final class Pump {
    /** A whole pipe, so that one read never ends in the middle of what a rank wrote at once. */
    static final int READ_BYTES = 64 << 10;

    /** A pipe that has carried so much is widened, since most of a flood's cost is waking the threads along its way. */
    static final int FLOOD_BYTES = 4 << 20;

    static final int WIDE_PIPE_BYTES = 256 << 10;

    /** The kernel gives a user only so much for pipes. */
    private static final int MOST_WIDE_PIPES = 8;

    /** Twice the largest pipe: all that a rank can have left, and an end to a writer that is not the job's. */
    private static final int DRAIN_BYTES = 2 << 20;

    private static final long MAX_HELD_BYTES =
            Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 4);

    private static final Duration CLOSING_ROUND = Duration.ofMillis(10);
    private static final int CLOSING_ROUNDS = 100;

    private final Poller poller = new Poller();
    private final Map<Integer, Source> sources = new ConcurrentHashMap<>();
    private final Queue<Runnable> mailbox = new ConcurrentLinkedQueue<>();
    private final Map<Integer, Runnable> watched = new ConcurrentHashMap<>();
    private final PumpTarget target;
    private final SyscallInterrupter interrupter = new SyscallInterrupter();
    private final CountDownLatch ended = new CountDownLatch(1);
    private final AtomicBoolean stopped = new AtomicBoolean();
    private boolean started;

    // The pump's thread only.
    private final ByteBuffer usualBuffer = DirectBuffers.take();
    private ByteBuffer buffer = usualBuffer.slice(0, READ_BYTES);
    private final Set<Source> widened = new HashSet<>();
    private final Set<Source> holding = new LinkedHashSet<>();
    private long heldBytes;
    private boolean finished;

    Pump(PumpTarget target) throws SystemError {
        this.target = target;
    }

    void start() {
        started = true;
        Workers.start(() -> {
            interrupter.enter();
            try {
                run();
            } finally {
                interrupter.leave();
                release();
            }
        });
    }

    /** Ends a pump whose target no longer waits for its reader. Returns false if it is stuck all the same. */
    boolean close() {
        if (!started) {
            release();
        }
        stop();
        for (int round = 0; round < CLOSING_ROUNDS && !Waits.latch(ended, CLOSING_ROUND); round++) {
            interrupter.send();
        }
        return ended.getCount() == 0;
    }

    private void release() {
        sources.keySet().forEach(Descriptors::close);
        poller.close();
        target.close();
        DirectBuffers.give(usualBuffer);
        ended.countDown();
    }

    /** Makes a source of a pipe or a pseudo-terminal, and returns the descriptor that writes to it. */
    int add(StreamRoute route, Descriptors.Ends ends) throws SystemError {
        Descriptors.setNonBlocking(ends.reading());
        sources.put(ends.reading(), new Source(ends.reading(), route));
        poller.add(ends.reading());
        return ends.writing();
    }

    boolean hasSources() {
        return !sources.isEmpty();
    }

    /** Runs the action if the reader of a pipe or socket goes. */
    void watch(int descriptor, Runnable onReaderGone) {
        watched.put(descriptor, onReaderGone);
        poller.addForHangUp(descriptor);
    }

    /** Passes on what the ranks have written so far, and then runs {@code done}. */
    void flush(Runnable done) {
        post(() -> {
            for (Source source : sources.values()) {
                drain(source, widened.contains(source) ? WIDE_PIPE_BYTES : READ_BYTES);
                if (!source.route.labelled()) {
                    release(source);
                }
            }
            done.run();
        });
    }

    /** Writes all that the ranks have left, closes the sources and then runs {@code done}. */
    void drainAll(Runnable done) {
        post(() -> {
            for (Source source : sources.values()) {
                drain(source, DRAIN_BYTES);
                close(source);
            }
            done.run();
        });
    }

    /** Ends the thread when it has done what it was asked before. */
    void stop() {
        if (!stopped.getAndSet(true)) {
            post(() -> finished = true);
        }
    }

    void post(Runnable task) {
        mailbox.add(task);
        poller.wake();
    }

    private void run() {
        while (!finished) {
            try {
                for (int descriptor : poller.await(releaseOverdue())) {
                    Source source = sources.get(descriptor);
                    if (source == null) {
                        requireNonNull(watched.get(descriptor)).run();
                    } else {
                        read(source);
                    }
                }
            } catch (SystemError e) {
                throw new UncheckedIOException(e);
            }
            for (Runnable task = mailbox.poll(); task != null; task = mailbox.poll()) {
                task.run();
            }
        }
    }

    /** Returns the milliseconds until more is overdue, or -1. */
    private int releaseOverdue() {
        long soonest = Long.MAX_VALUE;
        for (Source source : List.copyOf(holding)) {
            // After a long wait for the reader, the rest of the line is probably there already.
            if (source.nanosLeft() <= 0) {
                read(source);
            }
            if (source.heldBytes() > 0 && source.nanosLeft() <= 0) {
                release(source);
            } else if (source.heldBytes() > 0) {
                soonest = Math.min(soonest, source.nanosLeft());
            }
        }
        long millis = TimeUnit.NANOSECONDS.toMillis(Math.max(0, soonest)) + 1;
        return holding.isEmpty() ? -1 : (int) Math.min(millis, Integer.MAX_VALUE);
    }

    private void drain(Source source, int limit) {
        int total = 0;
        for (int count = 1; count > 0 && total < limit; total += count) {
            count = read(source);
        }
    }

    /** Reads once, and returns how many bytes came. */
    private int read(Source source) {
        int count;
        try {
            count = Descriptors.read(source.descriptor, buffer.clear());
        } catch (SystemError e) {
            // This is how a pseudo-terminal says that its last writer has gone.
            count = 0;
        }
        if (count > 0) {
            heldBytes -= source.heldBytes();
            source.accept(buffer, count, target);
            heldBytes += source.heldBytes();
            if (source.heldBytes() > 0 && heldBytes <= MAX_HELD_BYTES) {
                holding.add(source);
            } else {
                release(source);
            }
        }
        if (count == 0 || target.isBroken(source.route)) {
            close(source);
            return 0;
        }
        if (source.bytesRead() > FLOOD_BYTES && widened.size() < MOST_WIDE_PIPES && target.takesFloods()) {
            widen(source);
        }
        return Math.max(0, count);
    }

    private void widen(Source source) {
        if (widened.add(source)) {
            buffer = buffer.capacity() < WIDE_PIPE_BYTES ? ByteBuffer.allocateDirect(WIDE_PIPE_BYTES) : buffer;
            Descriptors.widenPipe(source.descriptor, WIDE_PIPE_BYTES);
        }
    }

    private void release(Source source) {
        heldBytes -= source.heldBytes();
        holding.remove(source);
        source.release(target);
    }

    private void close(Source source) {
        release(source);
        widened.remove(source);
        if (sources.remove(source.descriptor, source)) {
            poller.remove(source.descriptor);
            Descriptors.close(source.descriptor);
        }
    }
}
