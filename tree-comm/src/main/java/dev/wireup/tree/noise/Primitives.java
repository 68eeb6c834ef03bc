package dev.wireup.tree.noise;

import java.nio.ByteBuffer;
import java.util.Optional;

/** SHA-256, X25519 and ChaCha20-Poly1305, as some library has them. Any thread may call it. */
public interface Primitives {
    /** Of every key and hash. */
    int KEY_BYTES = 32;

    int TAG_BYTES = 16;

    byte[] hash(byte[] data);

    byte[] hmac(byte[] key, byte[] data);

    byte[] publicKeyOf(byte[] privateKey);

    /** Empty if the public key is one of the few that would give a known result. */
    Optional<byte[]> agree(byte[] privateKey, byte[] publicKey);

    /**
     * Encrypts so many bytes of a direct buffer in place, and puts the tag after them.
     *
     * @param associated a hash, or nothing
     */
    void seal(byte[] key, long nonce, byte[] associated, ByteBuffer buffer, int from, int count);

    /** The reverse. If it returns false, the bytes must not be used. */
    boolean open(byte[] key, long nonce, byte[] associated, ByteBuffer buffer, int from, int count);
}
