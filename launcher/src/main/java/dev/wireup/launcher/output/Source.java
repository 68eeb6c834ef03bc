package dev.wireup.launcher.output;

import java.util.Arrays;

/** One stream of one rank. It holds an unfinished line back, so that no other rank's output lands in the middle. */
final class Source {
    private static final int MAX_PLAIN_LINE_BYTES = 8 << 10;
    private static final int MAX_LABELLED_LINE_BYTES = 4 << 20;
    private static final byte[] NOTHING = {};

    private final int descriptor;
    private final Tap tap;
    private byte[] held = NOTHING;
    private int heldBytes;
    private long heldSince;

    Source(int descriptor, Tap tap) {
        this.descriptor = descriptor;
        this.tap = tap;
    }

    int descriptor() {
        return descriptor;
    }

    Tap tap() {
        return tap;
    }

    int heldBytes() {
        return heldBytes;
    }

    /** How much longer what is held may wait. */
    long nanosLeft() {
        return tap.patience().toNanos() - (System.nanoTime() - heldSince);
    }

    void accept(byte[] bytes, int count, Outlet outlet) {
        int limit = tap.labelled() ? MAX_LABELLED_LINE_BYTES : MAX_PLAIN_LINE_BYTES;
        int end = count;
        while (!tap.patience().isZero() && end > 0 && bytes[end - 1] != '\n' && count - end <= limit) {
            end--;
        }
        int unfinished = count - end + (end == 0 ? heldBytes : 0);
        if (unfinished > limit || (end == 0 && outlet.isInLineOf(tap))) {
            end = count;
        }
        if (end > 0) {
            addHeld(outlet);
            outlet.add(tap, bytes, 0, end);
            outlet.flush();
        }
        hold(bytes, end, count);
    }

    void release(Outlet outlet) {
        addHeld(outlet);
        outlet.flush();
    }

    private void addHeld(Outlet outlet) {
        outlet.add(tap, held, 0, heldBytes);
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
