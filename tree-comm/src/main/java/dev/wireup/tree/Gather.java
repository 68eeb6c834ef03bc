package dev.wireup.tree;

import java.util.BitSet;
import java.util.SortedMap;
import java.util.TreeMap;

/** One gather at the root. It remembers which members have contributed, not how many. */
final class Gather {
    private final BitSet participants;
    private final SortedMap<Integer, byte[]> parts = new TreeMap<>();
    private long bytes;

    Gather(BitSet participants) {
        this.participants = participants;
    }

    void add(int member, byte[] part) {
        if (!participants.get(member) || parts.putIfAbsent(member, part) != null) {
            throw new MalformedFrame("it contributed to a gather that was not waiting for it");
        }
        bytes += Integer.BYTES + part.length;
        // The margin is for the gather's name.
        if (bytes > Frame.MAX_PAYLOAD_BYTES - (1 << 20)) {
            throw new MalformedFrame("a gather passed the limit of " + (Frame.MAX_PAYLOAD_BYTES >> 20) + " MiB");
        }
    }

    boolean isComplete() {
        return parts.size() == participants.cardinality();
    }

    /** By member, in order. */
    SortedMap<Integer, byte[]> parts() {
        return parts;
    }
}
