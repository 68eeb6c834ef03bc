package dev.wireup.tree.noise;

import java.nio.ByteBuffer;

/** The key of one direction of a link. Messages are numbered, so each opens only once and in its turn. */
public final class CipherState {
    /** Noise's limit, with the tag. */
    public static final int MAX_MESSAGE_BYTES = 65_535;

    private static final byte[] NOTHING = {};

    private final Primitives primitives;
    private final byte[] key;
    private long nonce;

    CipherState(Primitives primitives, byte[] key) {
        this.primitives = primitives;
        this.key = key;
    }

    /** Encrypts so many bytes of a direct buffer in place, and puts the tag after them. */
    public void seal(ByteBuffer buffer, int from, int count) {
        primitives.seal(key, nonce++, NOTHING, buffer, from, count);
    }

    /** The reverse. If it returns false, the bytes must not be used. */
    public boolean open(ByteBuffer buffer, int from, int count) {
        return primitives.open(key, nonce++, NOTHING, buffer, from, count);
    }
}
