package dev.wireup.agent.node;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.agent.step.KeyVersion;
import dev.wireup.protocol.Limits;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.PayloadWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A node's entries by key, packed as they are on the wire: key, version, writer and value.
 *
 * <p>A fence brings an entry of every rank of the step. As objects they would take seven allocations each, and
 * collecting those would take a sixth of a fence's time.
 */
final class EntryTable {
    private static final int NO_VALUE = -1;
    private static final int CHUNK_BITS = 18;
    private static final int MIN_CHUNK_BYTES = 1 << 10;
    private static final int FIXED_BYTES = 4 * Integer.BYTES;

    private List<byte[]> chunks = new ArrayList<>();
    private int chunkUsed;

    /** Open addressing. A slot has the key's hash above, and below one more than the entry's chunk and offset. */
    private long[] slots = new long[16];

    private int count;
    private long liveBytes;
    private long deadBytes;

    /** An entry where it lies, in the table or in a fence's data. */
    record Packed(byte[] bytes, int start, int keyBytes, int valueBytes) {
        static Packed at(byte[] bytes, int start) {
            int keyBytes = number(bytes, start);
            return new Packed(bytes, start, keyBytes, Math.max(0, number(bytes, start + keyBytes + 3 * Integer.BYTES)));
        }

        static Packed of(KeyVersion put, @Nullable String value) {
            PayloadWriter out = put.writeTo(new PayloadWriter());
            return at((value == null ? out.number(NO_VALUE) : out.bytes(value.getBytes(ISO_8859_1))).toBytes(), 0);
        }

        /** For an entry from another node, whose lengths are not to be trusted. */
        static Packed checked(byte[] bytes, int start) {
            int room = bytes.length - start - FIXED_BYTES;
            int keyBytes = room < 0 ? -1 : number(bytes, start);
            Packed entry = keyBytes < 0 || keyBytes > Math.min(room, Limits.KEY_BYTES) ? null : at(bytes, start);
            if (entry == null || entry.valueBytes > Math.min(room - keyBytes, Limits.VALUE_BYTES)) {
                throw new MalformedFrame("a fence's data is cut short");
            }
            return entry;
        }

        int size() {
            return FIXED_BYTES + keyBytes() + valueBytes();
        }

        KeyVersion put() {
            return new KeyVersion(
                    new String(bytes, start + Integer.BYTES, keyBytes(), ISO_8859_1), afterKey(0), afterKey(1));
        }

        /** Null while the value is on another node only. */
        @Nullable
        String value() {
            int length = afterKey(2);
            return length < 0 ? null : new String(bytes, start + FIXED_BYTES + keyBytes(), length, ISO_8859_1);
        }

        /** Each put outnumbers the one it replaces, and ties go to the higher rank. */
        boolean supersedes(Packed other) {
            return afterKey(0) == other.afterKey(0) ? afterKey(1) > other.afterKey(1) : afterKey(0) > other.afterKey(0);
        }

        private int afterKey(int field) {
            return number(bytes, start + keyBytes + (field + 1) * Integer.BYTES);
        }

        private static int number(byte[] bytes, int at) {
            return bytes[at] << 24
                    | (bytes[at + 1] & 0xFF) << 16
                    | (bytes[at + 2] & 0xFF) << 8
                    | (bytes[at + 3] & 0xFF);
        }
    }

    @Nullable
    Packed get(String key) {
        byte[] bytes = key.getBytes(ISO_8859_1);
        return at(slots[slotOf(hash(bytes, 0, bytes.length), bytes, 0, bytes.length)]);
    }

    /** Copies the entry in and returns null if its key is new, as nearly all of a fence's are. */
    @Nullable
    Packed putIfAbsent(Packed entry) {
        return put(entry, false);
    }

    /** Copies the entry in, in place of any of the same key. */
    void put(Packed entry) {
        put(entry, true);
    }

    private @Nullable Packed put(Packed entry, boolean replacing) {
        int keyStart = entry.start() + Integer.BYTES;
        int hash = hash(entry.bytes(), keyStart, entry.keyBytes());
        int slot = slotOf(hash, entry.bytes(), keyStart, entry.keyBytes());
        Packed old = at(slots[slot]);
        if (old != null && !replacing) {
            return old;
        }
        int freed = old == null ? 0 : old.size();
        slots[slot] = append(hash, entry);
        liveBytes += entry.size() - freed;
        deadBytes += freed;
        if (old == null && ++count > slots.length / 2) {
            grow();
        } else if (deadBytes > liveBytes + (1 << CHUNK_BITS)) {
            compact();
        }
        return old;
    }

    private int slotOf(int hash, byte[] bytes, int from, int length) {
        int slot = hash & (slots.length - 1);
        while (slots[slot] != 0
                && !((int) (slots[slot] >> Integer.SIZE) == hash && hasKey(slot, bytes, from, length))) {
            slot = (slot + 1) & (slots.length - 1);
        }
        return slot;
    }

    private boolean hasKey(int slot, byte[] bytes, int from, int length) {
        Packed entry = unpack(chunks, slots[slot]);
        int start = entry.start() + Integer.BYTES;
        return Arrays.equals(entry.bytes(), start, start + entry.keyBytes(), bytes, from, from + length);
    }

    private @Nullable Packed at(long slot) {
        return slot == 0 ? null : unpack(chunks, slot);
    }

    private long append(int hash, Packed entry) {
        int size = entry.size();
        int last = chunks.isEmpty() ? 0 : chunks.get(chunks.size() - 1).length;
        if (chunkUsed + size > last) {
            chunks.add(new byte[Math.min(1 << CHUNK_BITS, Math.max(MIN_CHUNK_BYTES, 2 * Math.max(last, size)))]);
            chunkUsed = 0;
        }
        System.arraycopy(entry.bytes(), entry.start(), chunks.get(chunks.size() - 1), chunkUsed, size);
        int place = (chunks.size() - 1) << CHUNK_BITS | chunkUsed;
        chunkUsed += size;
        return (long) hash << Integer.SIZE | (place + 1);
    }

    private void grow() {
        long[] old = slots;
        slots = new long[2 * old.length];
        for (long each : old) {
            int slot = (int) (each >> Integer.SIZE) & (slots.length - 1);
            while (each != 0 && slots[slot] != 0) {
                slot = (slot + 1) & (slots.length - 1);
            }
            slots[slot] |= each;
        }
    }

    private void compact() {
        List<byte[]> old = chunks;
        chunks = new ArrayList<>();
        deadBytes = 0;
        for (int slot = 0; slot < slots.length; slot++) {
            if (slots[slot] != 0) {
                slots[slot] = append((int) (slots[slot] >> Integer.SIZE), unpack(old, slots[slot]));
            }
        }
    }

    private static Packed unpack(List<byte[]> from, long slot) {
        int place = (int) slot - 1;
        return Packed.at(from.get(place >> CHUNK_BITS), place & ((1 << CHUNK_BITS) - 1));
    }

    /** FNV-1a, folded so that the low bits depend on all. */
    private static int hash(byte[] bytes, int from, int length) {
        int hash = 0x811c9dc5;
        for (int at = from; at < from + length; at++) {
            hash = (hash ^ bytes[at]) * 0x01000193;
        }
        return hash ^ (hash >>> 15);
    }
}
