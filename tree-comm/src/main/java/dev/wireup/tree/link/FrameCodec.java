package dev.wireup.tree.link;

import dev.wireup.tree.Frame;
import dev.wireup.tree.MalformedFrame;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Frames as bytes: length, step and kind, then the payload. One instance decodes one direction of one link. */
final class FrameCodec {
    private static final int HEADER_BYTES = 9;
    private static final List<Frame.Kind> KINDS = List.of(Frame.Kind.values());

    private final ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES);
    private @Nullable ByteBuffer payload;

    static byte[] encode(Frame frame) {
        return ByteBuffer.allocate(HEADER_BYTES + frame.payload().length)
                .putInt(frame.payload().length)
                .putInt(frame.step())
                .put((byte) KINDS.indexOf(frame.kind()))
                .put(frame.payload())
                .array();
    }

    /** Takes bytes up to the end of one frame, and returns null if they ran out first. */
    @Nullable
    Frame decode(ByteBuffer input) {
        if (!fill(header, input)) {
            return null;
        }
        int length = header.getInt(0);
        int kind = header.get(8);
        if (length < 0 || length > Frame.MAX_PAYLOAD_BYTES || kind < 0 || kind >= KINDS.size()) {
            throw new MalformedFrame("it sent a frame of kind " + kind + " and length " + length);
        }
        ByteBuffer body = payload == null ? ByteBuffer.allocate(length) : payload;
        if (!fill(body, input)) {
            payload = body;
            return null;
        }
        var frame = new Frame(KINDS.get(kind), header.getInt(4), body.array());
        header.clear();
        payload = null;
        return frame;
    }

    /** Moves as much as fits, and returns whether the target is full. */
    static boolean fill(ByteBuffer target, ByteBuffer input) {
        int count = Math.min(target.remaining(), input.remaining());
        target.put(input.slice(input.position(), count));
        input.position(input.position() + count);
        return !target.hasRemaining();
    }
}
