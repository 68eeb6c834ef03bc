package dev.wireup.tree.link;

import dev.wireup.tree.HeapLimit;
import dev.wireup.tree.MalformedFrame;

/** The memory for the frames that several links are in the middle of receiving. Agent thread only. */
final class FrameBudget {
    /** Frames that are too small to matter are not counted, so that a full room never costs a link its pings. */
    private static final int SMALL_BYTES = 256 << 10;

    /** Where the heap is large, the links' own limit is the only one. */
    private static final HeapLimit MAX_BYTES = HeapLimit.of(1L << 32, 3);

    private long usedBytes;

    /** Returns what to {@link #release} when the frame is whole, or its link has closed. */
    long reserve(long frameBytes) {
        if (frameBytes <= SMALL_BYTES) {
            return 0;
        } else if (MAX_BYTES.isPassedBy(usedBytes + frameBytes)) {
            throw new MalformedFrame("its data, with that of other nodes, exceeded " + MAX_BYTES.describeBytes());
        }
        usedBytes += frameBytes;
        return frameBytes;
    }

    void release(long reserved) {
        usedBytes -= reserved;
    }
}
