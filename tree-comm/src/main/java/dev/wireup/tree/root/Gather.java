package dev.wireup.tree.root;

import dev.wireup.tree.Frame;
import dev.wireup.tree.HeapLimit;
import dev.wireup.tree.RangeSet;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.SortedMap;
import java.util.TreeMap;

/** One gather at the root. It remembers which members have contributed, not how many. */
final class Gather {
    static final HeapLimit MAX_BYTES = HeapLimit.of(Frame.MAX_GATHERED_BYTES, 4);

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

    /** Returns false if the member's part has not come. */
    boolean remove(int member) {
        byte[] part = parts.remove(member);
        if (part != null) {
            awaited.set(member);
            bytes -= part.length;
        }
        return part != null;
    }

    boolean isEmpty() {
        return parts.isEmpty();
    }

    boolean isTooLarge() {
        return MAX_BYTES.isPassedBy(bytes);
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
