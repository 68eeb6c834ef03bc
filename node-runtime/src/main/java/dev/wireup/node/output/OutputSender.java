package dev.wireup.node.output;

import dev.wireup.node.posix.SystemError;
import dev.wireup.tree.io.SpareArrays;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A daemon's output, sent to the launcher against credit. Credit comes back as the launcher writes, so a reader that
 * pauses stops the pumps, and through them the ranks, and never a link. Any thread may call it.
 */
public final class OutputSender {
    private static final byte[] NO_ROOM = {};
    private static final int SIZES_PER_DOUBLING = 32;

    private final int window;
    private final Consumer<OutputBatch> send;
    private final Capture capture;
    private final List<Sender> senders = new ArrayList<>();
    private final SpareArrays spareRooms = new SpareArrays();
    private @Nullable Runnable onWritten;
    private boolean abandoned;

    /** Each pump stops while {@code window} bytes of its own are unwritten. {@code send} may not keep a batch. */
    public OutputSender(int window, Consumer<OutputBatch> send) throws SystemError {
        this.window = window;
        this.send = send;
        capture = new Capture((pump, meter) -> {
            senders.add(new Sender(pump, meter));
            return senders.get(pump);
        });
    }

    public Capture capture() {
        return capture;
    }

    public synchronized void onCredit(int pump, int weight) {
        senders.get(pump).onCredit(weight);
        notifyAll();
        checkWritten();
    }

    /** Sends what the ranks have written so far, and then runs {@code done}. */
    public void flush(int pump, Runnable done) {
        capture.pump(pump).flush(done);
    }

    /** When the ranks have gone: runs {@code done} once the launcher has written all that they left. */
    public void drain(Runnable done) {
        Runnable awaitCredit = () -> {
            synchronized (this) {
                senders.forEach(Sender::askForTheRest);
                onWritten = done;
                checkWritten();
            }
        };
        if (capture.hasOpenStreams()) {
            capture.drain(awaitCredit);
        } else {
            awaitCredit.run();
        }
    }

    /** Drops what still waits for credit, and ends the pumps. */
    public synchronized void stop() {
        abandoned = true;
        notifyAll();
        capture.stop();
    }

    /** The same, and waits until they have ended. */
    public void close() {
        stop();
        capture.close();
    }

    private void checkWritten() {
        Runnable done = onWritten;
        if (done != null && senders.get(0).unwritten + senders.get(1).unwritten == 0) {
            onWritten = null;
            done.run();
        }
    }

    /** An array that is on its way, and how much credit has been taken when it and all before it are written. */
    private record Lent(byte[] room, long takenBy) {}

    /** Its counts are guarded by the outer lock. */
    private final class Sender implements PumpTarget {
        private final int pump;
        private final Meter meter;
        private final Deque<Lent> lent = new ArrayDeque<>();
        private List<OutputBatch.Piece> pieces = new ArrayList<>();
        private long openLine = NO_STREAM;
        private long taken;
        private long unwritten;
        /** The part of that for which no batch has asked. */
        private int unasked;

        Sender(int pump, Meter meter) {
            this.pump = pump;
            this.meter = meter;
        }

        @Override
        public void add(StreamRoute route, ByteBuffer bytes) {
            if (bytes.hasRemaining()) {
                pieces.add(new OutputBatch.Piece(route, bytes));
                openLine = bytes.get(bytes.limit() - 1) == '\n' ? NO_STREAM : route.key();
            }
        }

        @Override
        public void flush() {
            if (!pieces.isEmpty()) {
                int weight = OutputBatch.weightOf(pieces);
                meter.startWriting();
                OutputBatch batch = batchOnCredit(weight);
                pieces = new ArrayList<>();
                if (batch != null) {
                    send.accept(batch);
                }
                meter.stopWriting(weight);
            }
        }

        /** With many nodes, a batch of a wide pipe's would add too much to the window. */
        @Override
        public boolean takesFloods() {
            return window >= 2 * Pump.WIDE_PIPE_BYTES;
        }

        /** Null if the output has been abandoned. */
        private @Nullable OutputBatch batchOnCredit(int weight) {
            synchronized (OutputSender.this) {
                try {
                    while (unwritten >= window && !abandoned) {
                        OutputSender.this.wait();
                    }
                } catch (InterruptedException e) {
                    throw new IllegalStateException("nothing interrupts the launcher's threads", e);
                }
                // A trickle asks at once, so that the job's end need not wait for that. A flood asks now and then.
                boolean asks = unwritten == 0 || unasked + weight >= window / 2;
                int credit = asks ? unasked + weight : 0;
                unasked += weight - credit;
                unwritten += weight;
                taken += weight;
                return abandoned ? null : new OutputBatch(pump, credit, pieces, lendRoom(weight));
            }
        }

        private byte[] lendRoom(int weight) {
            if (weight < SpareArrays.MIN_BYTES) {
                return NO_ROOM;
            }
            // A few sizes, which both ends then have spare. What a batch does not fill crosses as zeros.
            int step = Integer.highestOneBit(weight) / SIZES_PER_DOUBLING;
            int size = (weight + step - 1) / step * step;
            byte[] room = spareRooms.take(size, size + step);
            lent.add(new Lent(room, taken));
            return room;
        }

        /** The tree may yet repeat a payload that has been written, but the root does not read it again. */
        void onCredit(int weight) {
            unwritten -= weight;
            while (!lent.isEmpty() && lent.element().takenBy() <= taken - unwritten) {
                spareRooms.give(lent.remove().room());
            }
        }

        void askForTheRest() {
            if (unasked > 0 && !abandoned) {
                send.accept(new OutputBatch(pump, unasked, List.of(), NO_ROOM));
                unasked = 0;
            }
        }

        @Override
        public boolean isInLineOf(StreamRoute route) {
            return openLine == route.key();
        }
    }
}
