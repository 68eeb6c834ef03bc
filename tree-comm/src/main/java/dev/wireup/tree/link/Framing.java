package dev.wireup.tree.link;

import dev.wireup.tree.Frame;
import dev.wireup.tree.MalformedFrame;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Frames in a stream: two lengths, then the head and the body. One instance reads one direction of one link. */
final class Framing {
    static final int LENGTHS_BYTES = 2 * Integer.BYTES;

    /** Up to here, a copy costs less than a second write. */
    private static final int MAX_JOINED_BYTES = 16 << 10;

    private final ByteBuffer lengths = ByteBuffer.allocate(LENGTHS_BYTES);
    private @Nullable ByteBuffer head;
    private @Nullable ByteBuffer body;

    static void write(Frame frame, Consumer<byte[]> output) {
        FrameCodec.Encoded encoded = FrameCodec.encode(frame);
        byte[] body = encoded.body();
        boolean joined = body.length <= MAX_JOINED_BYTES;
        ByteBuffer first = ByteBuffer.allocate(LENGTHS_BYTES + encoded.head().length + (joined ? body.length : 0));
        first.putInt(encoded.head().length).putInt(body.length).put(encoded.head());
        if (joined) {
            output.accept(first.put(body).array());
        } else {
            output.accept(first.array());
            output.accept(body);
        }
    }

    /** Takes bytes up to the end of one frame, and returns null if they ran out first. */
    @SuppressWarnings("ByteBufferBackingArray") // Both come from allocate.
    @Nullable
    Frame read(ByteBuffer input) {
        if (!fill(lengths, input)) {
            return null;
        }
        if (head == null || body == null) {
            head = allocate(lengths.getInt(0));
            body = allocate(lengths.getInt(Integer.BYTES));
        }
        if (!fill(head, input) || !fill(body, input)) {
            return null;
        }
        var encoded = new FrameCodec.Encoded(head.array(), body.array());
        lengths.clear();
        head = null;
        body = null;
        return FrameCodec.decode(encoded);
    }

    /** Moves as much as fits, and returns whether the target is full. */
    static boolean fill(ByteBuffer target, ByteBuffer input) {
        int count = Math.min(target.remaining(), input.remaining());
        target.put(input.slice(input.position(), count));
        input.position(input.position() + count);
        return !target.hasRemaining();
    }

    private static ByteBuffer allocate(int length) {
        if (length < 0 || length > Frame.MAX_PAYLOAD_BYTES) {
            throw new MalformedFrame("it sent a frame of length " + length);
        }
        return ByteBuffer.allocate(length);
    }
}
