package dev.wireup.node.output;

import dev.wireup.node.posix.SystemError;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A daemon's output, sent to the launcher against credit. Credit comes back as the launcher writes, so a reader that
 * pauses stops the pumps, and through them the ranks, and never a link. Any thread may call it.
 */
public final class OutputSender {
    private final int window;
    private final Consumer<OutputBatch> send;
    private final Capture capture;
    private final long[] unwritten = new long[Capture.PUMPS];
    private @Nullable Runnable onWritten;
    private boolean abandoned;

    /** Each pump stops while {@code window} bytes of its own are unwritten. {@code send} may not keep a batch. */
    public OutputSender(int window, Consumer<OutputBatch> send) throws SystemError {
        this.window = window;
        this.send = send;
        capture = new Capture(Sender::new);
    }

    public Capture capture() {
        return capture;
    }

    public synchronized void onCredit(int pump, int weight) {
        unwritten[pump] -= weight;
        notifyAll();
        checkWritten();
    }

    /** Sends what the ranks have written so far, and then runs {@code done}. */
    public void flush(int pump, Runnable done) {
        capture.pump(pump).flush(done);
    }

    /** When the ranks have gone: runs {@code done} once the launcher has written all that they left. */
    public void drain(Runnable done) {
        capture.drain(() -> {
            synchronized (this) {
                onWritten = done;
                checkWritten();
            }
        });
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
        if (done != null && unwritten[0] + unwritten[1] == 0) {
            onWritten = null;
            done.run();
        }
    }

    private synchronized boolean takeCredit(OutputBatch batch) {
        try {
            while (unwritten[batch.pump()] >= window && !abandoned) {
                wait();
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException("nothing interrupts the launcher's threads", e);
        }
        unwritten[batch.pump()] += batch.weight();
        return !abandoned;
    }

    private final class Sender implements PumpTarget {
        private final int pump;
        private final Meter meter;
        private List<OutputBatch.Piece> pieces = new ArrayList<>();
        private long openLine = NO_STREAM;

        Sender(int pump, Meter meter) {
            this.pump = pump;
            this.meter = meter;
        }

        @Override
        public void add(StreamRoute route, byte[] bytes, int from, int to) {
            if (from < to) {
                pieces.add(new OutputBatch.Piece(route, bytes, from, to));
                openLine = bytes[to - 1] == '\n' ? NO_STREAM : route.key();
            }
        }

        @Override
        public void flush() {
            if (!pieces.isEmpty()) {
                var batch = new OutputBatch(pump, pieces);
                pieces = new ArrayList<>();
                meter.startWriting();
                if (takeCredit(batch)) {
                    send.accept(batch);
                }
                meter.stopWriting(batch.weight());
            }
        }

        @Override
        public boolean isInLineOf(StreamRoute route) {
            return openLine == route.key();
        }
    }
}
