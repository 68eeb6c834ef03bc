package dev.wireup.tree.link;

import dev.wireup.tree.Frame;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.io.SpareArrays;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Frames in a stream: two lengths, then the head and the body. One instance reads one direction of one link. */
final class Framing {
    static final int LENGTHS_BYTES = 2 * Integer.BYTES;

    private static final byte[] NOTHING = {};

    private final byte[] lengths = new byte[LENGTHS_BYTES];
    private final FrameBudget budget;
    private long reserved;
    private byte[] head = NOTHING;
    private byte[] body = NOTHING;

    /** Of the present frame, its lengths included. */
    private int filled;

    Framing(FrameBudget budget) {
        this.budget = budget;
    }

    /** All of a frame that comes before its body. */
    static byte[] startOf(FrameCodec.Encoded frame) {
        byte[] head = frame.head();
        return new PayloadWriter()
                .number(head.length)
                .number(frame.body().length)
                .raw(head, 0, head.length)
                .toBytes();
    }

    /** Takes bytes up to the end of one frame, and returns null if they ran out first. */
    @Nullable
    Frame read(ByteBuffer input) {
        if (filled < LENGTHS_BYTES) {
            if (!take(lengths, 0, input)) {
                return null;
            }
            var in = new PayloadReader(lengths);
            int headBytes = checked(in.number());
            int bodyBytes = checked(in.number());
            reserved = budget.reserve((long) headBytes + bodyBytes);
            head = new byte[headBytes];
            body = SpareArrays.RECEIVED.take(bodyBytes, bodyBytes);
        }
        if (!take(head, LENGTHS_BYTES, input) || !take(body, LENGTHS_BYTES + head.length, input)) {
            return null;
        }
        var encoded = new FrameCodec.Encoded(head, body);
        reset();
        return FrameCodec.decode(encoded);
    }

    /** Drops the present frame. */
    void reset() {
        budget.release(reserved);
        reserved = 0;
        filled = 0;
        head = NOTHING;
        body = NOTHING;
    }

    /** Returns whether the part, which starts so far into the frame, is whole. */
    private boolean take(byte[] part, int start, ByteBuffer input) {
        int count = Math.min(start + part.length - filled, input.remaining());
        if (count > 0) {
            input.get(part, filled - start, count);
            filled += count;
        }
        return filled >= start + part.length;
    }

    private static int checked(int length) {
        if (length < 0 || length > Frame.MAX_PAYLOAD_BYTES) {
            throw new MalformedFrame("it sent a frame of length " + length);
        }
        return length;
    }
}
