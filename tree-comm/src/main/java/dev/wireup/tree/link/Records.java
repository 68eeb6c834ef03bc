package dev.wireup.tree.link;

import dev.wireup.tree.io.DirectBuffers;
import dev.wireup.tree.noise.CipherState;
import dev.wireup.tree.noise.NoiseHandshake;
import dev.wireup.tree.noise.Primitives;
import java.nio.ByteBuffer;

/**
 * The stream of an encrypted link, in both directions. A record is a length of two bytes, those two inverted, and a
 * Noise message of that length. The inverted copy tells a damaged length at once, where the tag would tell only after
 * bytes that may never come. An empty message says that its sender has received a bad record.
 */
final class Records {
    static final int HEADER_BYTES = 4;
    static final int OVERHEAD_BYTES = HEADER_BYTES + Primitives.TAG_BYTES;
    static final int MAX_TEXT_BYTES = CipherState.MAX_MESSAGE_BYTES - Primitives.TAG_BYTES;

    private static final int LENGTH_MASK = 0xFFFF;
    private static final byte[] NOTHING = {};

    private final CipherState sending;
    private final CipherState receiving;

    // The record that is coming.
    private int header;
    private int headerBytes;
    private byte[] partial = NOTHING;
    private int partialBytes;

    /** How the stream stands. After any but the first it has ended. */
    enum State {
        SOUND,
        BAD_RECORD,
        BAD_RECORD_AT_PEER
    }

    /** Gets only what has been checked. */
    interface Reader {
        /** Returns whether it wants more. The buffer is reused afterwards. */
        boolean onText(ByteBuffer text);
    }

    Records(NoiseHandshake.Ciphers ciphers) {
        sending = ciphers.sending();
        receiving = ciphers.receiving();
    }

    /** Makes a record of the bytes of a direct buffer from {@code start} to its position. The first four are spare. */
    void seal(ByteBuffer batch, int start) {
        int count = batch.position() - start - HEADER_BYTES;
        int length = count + Primitives.TAG_BYTES;
        batch.put(start, new byte[] {(byte) (length >> 8), (byte) length, (byte) (~length >> 8), (byte) ~length});
        sending.seal(batch, start + HEADER_BYTES, count);
        batch.position(start + HEADER_BYTES + length);
    }

    /** Takes all of a direct buffer, which it changes. */
    State read(ByteBuffer input, Reader reader) {
        State state = State.SOUND;
        while (state == State.SOUND && input.hasRemaining()) {
            if (headerBytes < HEADER_BYTES) {
                state = readHeader(input);
            } else if (partialBytes == 0 && input.remaining() >= length()) {
                state = open(input, reader, input);
            } else {
                state = readPartial(input, reader);
            }
        }
        return state;
    }

    boolean isInRecord() {
        return headerBytes > 0;
    }

    private int length() {
        return header >>> Short.SIZE;
    }

    private State readHeader(ByteBuffer input) {
        for (; headerBytes < HEADER_BYTES && input.hasRemaining(); headerBytes++) {
            header = header << Byte.SIZE | Byte.toUnsignedInt(input.get());
        }
        boolean isSound = length() == (~header & LENGTH_MASK) && length() >= Primitives.TAG_BYTES;
        return isSound || headerBytes < HEADER_BYTES ? State.SOUND : State.BAD_RECORD;
    }

    private State readPartial(ByteBuffer input, Reader reader) {
        partial = partialBytes == 0 ? new byte[length()] : partial;
        int count = Math.min(partial.length - partialBytes, input.remaining());
        input.get(partial, partialBytes, count);
        partialBytes += count;
        if (partialBytes < partial.length) {
            return State.SOUND;
        }
        ByteBuffer whole = DirectBuffers.take().put(partial).flip();
        partial = NOTHING;
        partialBytes = 0;
        try {
            return open(whole, reader, input);
        } finally {
            DirectBuffers.give(whole);
        }
    }

    /** The rest of {@code input} is skipped if the reader wants no more. */
    private State open(ByteBuffer message, Reader reader, ByteBuffer input) {
        int from = message.position();
        int limit = message.limit();
        int count = length() - Primitives.TAG_BYTES;
        headerBytes = 0;
        if (!receiving.open(message, from, count)) {
            return State.BAD_RECORD;
        } else if (count == 0) {
            return State.BAD_RECORD_AT_PEER;
        }
        boolean wantsMore = reader.onText(message.limit(from + count));
        message.limit(limit).position(from + count + Primitives.TAG_BYTES);
        if (!wantsMore) {
            input.position(input.limit());
        }
        return State.SOUND;
    }
}
