package dev.wireup.tree.link;

import static java.util.Objects.requireNonNull;

import dev.wireup.tree.Envelope;
import dev.wireup.tree.Frame;
import dev.wireup.tree.Lane;
import dev.wireup.tree.io.Connection;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * The frames that a link has yet to send. They are copied and encrypted only as the socket takes them, so links that
 * send the same large payload share it. Agent thread only.
 */
final class Outbox {
    private final Connection connection;
    private final @Nullable Records records;
    private final Deque<byte[]> parts = new ArrayDeque<>(2);
    /** Waits here, behind all else, while the socket is full. */
    private final Deque<Frame> bulk = new ArrayDeque<>(0);
    /** Of the first part. */
    private int taken;

    private long waitingBytes;
    private boolean owesNotice;

    /** Without records, the link is not encrypted. */
    Outbox(Connection connection, @Nullable Records records) {
        this.connection = connection;
        this.records = records;
    }

    void send(Frame frame) {
        if (frame.lane() == Lane.BULK && connection.queuedBytes() > 0) {
            bulk.add(frame);
            waitingBytes += weight(frame);
        } else {
            add(frame);
            flush();
        }
    }

    long queuedBytes() {
        return waitingBytes + connection.queuedBytes();
    }

    /** Writes until nothing is left, or the socket is full. */
    void flush() {
        while (connection.queuedBytes() == 0 && waitingBytes > 0) {
            if (parts.isEmpty()) {
                waitingBytes -= weight(bulk.element());
                add(bulk.remove());
            }
            ByteBuffer batch = connection.batch();
            if (records == null) {
                take(batch, batch.remaining());
            }
            while (records != null && !parts.isEmpty() && batch.remaining() > Records.OVERHEAD_BYTES) {
                int start = batch.position();
                int room = Math.min(Records.MAX_TEXT_BYTES, batch.remaining() - Records.OVERHEAD_BYTES);
                take(batch.position(start + Records.HEADER_BYTES), room);
                records.seal(batch, start);
            }
            connection.send(batch.flip());
        }
        if (owesNotice && connection.queuedBytes() == 0) {
            owesNotice = false;
            ByteBuffer batch = connection.batch().position(Records.HEADER_BYTES);
            requireNonNull(records).seal(batch, 0);
            connection.send(batch.flip());
        }
    }

    /** The last record. It takes the place of all that has not been encrypted yet. */
    void tellOfBadRecord() {
        clear();
        owesNotice = true;
        flush();
    }

    void clear() {
        parts.clear();
        bulk.clear();
        taken = 0;
        waitingBytes = 0;
    }

    private void add(Frame frame) {
        FrameCodec.Encoded encoded = FrameCodec.encode(frame);
        add(Framing.startOf(encoded));
        add(encoded.body());
    }

    private void add(byte[] part) {
        if (part.length > 0) {
            parts.add(part);
            waitingBytes += part.length;
        }
    }

    private void take(ByteBuffer batch, int most) {
        for (int room = most; room > 0 && !parts.isEmpty(); ) {
            byte[] part = parts.element();
            int count = Math.min(room, part.length - taken);
            batch.put(part, taken, count);
            room -= count;
            waitingBytes -= count;
            taken += count;
            if (taken == part.length) {
                parts.remove();
                taken = 0;
            }
        }
    }

    private static int weight(Frame bulkFrame) {
        Envelope envelope = bulkFrame instanceof Frame.Up up ? up.envelope() : ((Frame.Down) bulkFrame).envelope();
        return Framing.LENGTHS_BYTES + envelope.payload().length;
    }
}
