package dev.wireup.tree;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.function.Consumer;

/** Builds a payload that {@link PayloadReader} takes apart in the same order. */
public final class PayloadWriter {
    // Every frame comes through here, often in code that is not compiled yet, where streams and buffers are slow.
    private byte[] bytes;
    private int used;

    public PayloadWriter() {
        this(new byte[128]);
    }

    /** It writes into this array for as long as that has room. */
    public PayloadWriter(byte[] room) {
        bytes = room;
    }

    public PayloadWriter number(int value) {
        makeRoom(Integer.BYTES);
        for (int shift = Integer.SIZE - Byte.SIZE; shift >= 0; shift -= Byte.SIZE) {
            bytes[used++] = (byte) (value >> shift);
        }
        return this;
    }

    public PayloadWriter flag(boolean value) {
        return number(value ? 1 : 0);
    }

    public PayloadWriter choice(Enum<?> value) {
        return text(value.name());
    }

    public PayloadWriter wide(long value) {
        return number((int) (value >> Integer.SIZE)).number((int) value);
    }

    public PayloadWriter duration(Duration value) {
        return wide(value.toNanos());
    }

    public PayloadWriter ranges(RangeSet value) {
        return text(value.toString());
    }

    /** {@code each} writes one item to this payload. */
    public <T> PayloadWriter list(Collection<T> items, Consumer<T> each) {
        number(items.size());
        items.forEach(each);
        return this;
    }

    public PayloadWriter pairs(Map<String, String> pairs) {
        return list(pairs.entrySet(), pair -> text(pair.getKey()).text(pair.getValue()));
    }

    public PayloadWriter bytes(byte[] value) {
        return bytes(value, 0, value.length);
    }

    public PayloadWriter bytes(byte[] value, int from, int to) {
        return number(to - from).raw(value, from, to - from);
    }

    /** Those that remain in the buffer, which is left as it is. */
    public PayloadWriter bytes(ByteBuffer value) {
        int count = value.remaining();
        number(count).makeRoom(count);
        value.get(value.position(), bytes, used, count);
        used += count;
        return this;
    }

    /** Fills the rest of its array with zeros, so that {@link #toBytes} need not copy. */
    public PayloadWriter padded() {
        Arrays.fill(bytes, used, bytes.length, (byte) 0);
        used = bytes.length;
        return this;
    }

    /** With no length before them. */
    public PayloadWriter raw(byte[] value, int from, int count) {
        makeRoom(count);
        System.arraycopy(value, from, bytes, used, count);
        used += count;
        return this;
    }

    public PayloadWriter text(String value) {
        return bytes(value.getBytes(UTF_8));
    }

    public byte[] toBytes() {
        // A large last field fills the array exactly, and nothing more is written to a full one.
        return used == bytes.length ? bytes : Arrays.copyOf(bytes, used);
    }

    private void makeRoom(int count) {
        if (count > bytes.length - used) {
            bytes = Arrays.copyOf(bytes, Math.max(2 * used, Math.addExact(used, count)));
        }
    }
}
