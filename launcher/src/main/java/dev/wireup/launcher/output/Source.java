package dev.wireup.launcher.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.Arrays;

/** One stream of one rank. It holds an unfinished line back, so that no other rank's output lands in the middle. */
final class Source {
    private static final int MAX_PLAIN_LINE_BYTES = 8 << 10;
    private static final int MAX_LABELLED_LINE_BYTES = 4 << 20;
    private static final byte[] NOTHING = {};

    private final int descriptor;
    private final Sink sink;
    private final byte[] label;
    private final Duration patience;
    private byte[] held = NOTHING;
    private int heldBytes;
    private long heldSince;

    /** {@code patience} is how long an unfinished line, which may be a prompt, waits for its end. */
    Source(int descriptor, Sink sink, String label, Duration patience) {
        this.descriptor = descriptor;
        this.sink = sink;
        this.label = label.getBytes(UTF_8);
        this.patience = patience;
    }

    int descriptor() {
        return descriptor;
    }

    Sink sink() {
        return sink;
    }

    /** Empty when output is not labelled. */
    byte[] label() {
        return label;
    }

    int heldBytes() {
        return heldBytes;
    }

    /** How much longer what is held may wait. */
    long nanosLeft() {
        return patience.toNanos() - (System.nanoTime() - heldSince);
    }

    void accept(byte[] bytes, int count, Writer writer) {
        int limit = label.length == 0 ? MAX_PLAIN_LINE_BYTES : MAX_LABELLED_LINE_BYTES;
        int end = count;
        while (!patience.isZero() && end > 0 && bytes[end - 1] != '\n' && count - end <= limit) {
            end--;
        }
        int unfinished = count - end + (end == 0 ? heldBytes : 0);
        if (unfinished > limit || (end == 0 && sink.openLine() == this)) {
            end = count;
        }
        if (end > 0) {
            addHeld(writer);
            writer.add(this, bytes, 0, end);
            writer.flush(sink);
        }
        hold(bytes, end, count);
    }

    void release(Writer writer) {
        addHeld(writer);
        writer.flush(sink);
    }

    private void addHeld(Writer writer) {
        writer.add(this, held, 0, heldBytes);
        held = NOTHING;
        heldBytes = 0;
    }

    private void hold(byte[] bytes, int from, int to) {
        if (heldBytes == 0) {
            heldSince = System.nanoTime();
        }
        int total = heldBytes + to - from;
        if (total > held.length) {
            held = Arrays.copyOf(held, Math.max(total, heldBytes + heldBytes / 2));
        }
        System.arraycopy(bytes, from, held, heldBytes, to - from);
        heldBytes = total;
    }
}
