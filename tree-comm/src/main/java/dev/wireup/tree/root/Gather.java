package dev.wireup.tree.root;

import dev.wireup.tree.Frame;
import dev.wireup.tree.RangeSet;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.SortedMap;
import java.util.TreeMap;

/** One gather at the root. It remembers which members have contributed, not how many. */
final class Gather {
    /** The margin is for the gather's name and recipients. */
    static final int MAX_BYTES = Frame.MAX_PAYLOAD_BYTES - (1 << 20);

    private final RangeSet participants;
    private final BitSet awaited;
    private final SortedMap<Integer, byte[]> parts = new TreeMap<>();
    private long bytes;

    Gather(RangeSet participants) {
        this.participants = participants;
        awaited = participants.toBits();
    }

    RangeSet participants() {
        return participants;
    }

    RangeSet awaited() {
        return RangeSet.of(awaited);
    }

    /** A repeated part is skipped. */
    void add(Frame.Part part) {
        if (awaited.get(part.member())) {
            awaited.clear(part.member());
            parts.put(part.member(), part.bytes());
            bytes += part.bytes().length;
        }
    }

    boolean isTooLarge() {
        return bytes > MAX_BYTES;
    }

    boolean isComplete() {
        return awaited.isEmpty();
    }

    byte[] data() {
        ByteBuffer data = ByteBuffer.wrap(new byte[(int) bytes]);
        for (byte[] part : parts.values()) {
            data.put(part);
        }
        return data.array();
    }
}
