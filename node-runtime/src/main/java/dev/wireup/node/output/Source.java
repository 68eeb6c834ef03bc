package dev.wireup.node.output;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** One stream of one rank. It holds an unfinished line back, so that no other rank's output lands in the middle. */
final class Source {
    private static final int MAX_PLAIN_LINE_BYTES = 8 << 10;
    private static final int MAX_LABELLED_LINE_BYTES = 4 << 20;
    private static final byte[] NOTHING = {};

    final int descriptor;
    final StreamRoute route;
    private byte[] held = NOTHING;
    private int heldBytes;
    private long heldSince;
    private long bytesRead;

    Source(int descriptor, StreamRoute route) {
        this.descriptor = descriptor;
        this.route = route;
    }

    long bytesRead() {
        return bytesRead;
    }

    int heldBytes() {
        return heldBytes;
    }

    /** How much longer what is held may wait. */
    long nanosLeft() {
        return route.patience().toNanos() - (System.nanoTime() - heldSince);
    }

    /** The bytes start at 0. */
    void accept(ByteBuffer bytes, int count, PumpTarget target) {
        bytesRead += count;
        int limit = route.labelled() ? MAX_LABELLED_LINE_BYTES : MAX_PLAIN_LINE_BYTES;
        int end = count;
        while (!route.patience().isZero() && end > 0 && bytes.get(end - 1) != '\n' && count - end <= limit) {
            end--;
        }
        int unfinished = count - end + (end == 0 ? heldBytes : 0);
        if (unfinished > limit || (end == 0 && target.isInLineOf(route))) {
            end = count;
        }
        if (end > 0) {
            addHeld(target);
            target.add(route, bytes.slice(0, end));
            target.flush();
        }
        hold(bytes, end, count);
    }

    void release(PumpTarget target) {
        addHeld(target);
        target.flush();
    }

    private void addHeld(PumpTarget target) {
        if (heldBytes > 0) {
            target.add(route, ByteBuffer.wrap(held, 0, heldBytes));
        }
        held = NOTHING;
        heldBytes = 0;
    }

    private void hold(ByteBuffer bytes, int from, int to) {
        if (heldBytes == 0) {
            heldSince = System.nanoTime();
        }
        int total = heldBytes + to - from;
        if (total > held.length) {
            held = Arrays.copyOf(held, Math.max(total, heldBytes + heldBytes / 2));
        }
        bytes.get(from, held, heldBytes, to - from);
        heldBytes = total;
    }
}
