package dev.wireup.tree.noise;

import static dev.wireup.tree.noise.Primitives.KEY_BYTES;
import static dev.wireup.tree.noise.Primitives.TAG_BYTES;
import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.wireup.tree.io.DirectBuffers;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;

/**
 * One end of Noise_NNpsk0_25519_ChaChaPoly_SHA256, by revision 34 of the Noise Protocol Framework, whose names the
 * methods have. The initiator writes and then reads, and the responder reads and then writes.
 *
 * <pre>
 * -&gt; psk, e
 * &lt;- e, ee
 * </pre>
 */
public final class NoiseHandshake {
    /** What a message has beyond its payload. */
    public static final int OVERHEAD_BYTES = KEY_BYTES + TAG_BYTES;

    private static final String PROTOCOL = "Noise_NNpsk0_25519_ChaChaPoly_SHA256";

    private final Primitives primitives;
    private final boolean initiator;
    private final byte[] privateKey;
    private byte[] peersKey = {};
    private byte[] hash;
    private byte[] chainingKey;
    /** Each is used for one payload, so its nonce is 0. */
    private byte[] key = {};

    /** The keys of both directions. */
    public record Ciphers(CipherState sending, CipherState receiving) {}

    /** {@code privateKey} is 32 random bytes that are used for nothing else. */
    public NoiseHandshake(
            Primitives primitives, boolean initiator, byte[] prologue, byte[] sharedKey, byte[] privateKey) {
        this.primitives = primitives;
        this.initiator = initiator;
        this.privateKey = privateKey;
        hash = primitives.hash(PROTOCOL.getBytes(US_ASCII));
        chainingKey = hash;
        mixHash(prologue);
        byte[][] derived = hkdf(sharedKey);
        chainingKey = derived[0];
        // MixKeyAndHash has a third output, a key, which the token "e" replaces before it is used.
        mixHash(derived[1]);
    }

    /** Empty if the initiator's public key is unusable. */
    public Optional<byte[]> writeMessage(byte[] payload) {
        byte[] publicKey = primitives.publicKeyOf(privateKey);
        mixEphemeral(publicKey);
        if (!initiator && !mixAgreement()) {
            return Optional.empty();
        }
        byte[] sealed = new byte[payload.length + TAG_BYTES];
        ByteBuffer buffer = DirectBuffers.take().put(0, payload);
        primitives.seal(key, 0, hash, buffer, 0, payload.length);
        DirectBuffers.give(buffer.get(0, sealed));
        mixHash(sealed);
        return Optional.of(join(publicKey, sealed));
    }

    /** Returns the payload, unless the message was changed or its writer has another key or prologue. */
    public Optional<byte[]> readMessage(byte[] message) {
        peersKey = Arrays.copyOf(message, KEY_BYTES);
        mixEphemeral(peersKey);
        if (initiator && !mixAgreement()) {
            return Optional.empty();
        }
        byte[] sealed = Arrays.copyOfRange(message, KEY_BYTES, message.length);
        byte[] payload = new byte[sealed.length - TAG_BYTES];
        ByteBuffer buffer = DirectBuffers.take().put(0, sealed);
        boolean isGenuine = primitives.open(key, 0, hash, buffer, 0, payload.length);
        DirectBuffers.give(buffer.get(0, payload));
        mixHash(sealed);
        return isGenuine ? Optional.of(payload) : Optional.empty();
    }

    /** After both messages. */
    public Ciphers split() {
        byte[][] keys = hkdf(new byte[0]);
        var first = new CipherState(primitives, keys[0]);
        var second = new CipherState(primitives, keys[1]);
        return initiator ? new Ciphers(first, second) : new Ciphers(second, first);
    }

    private void mixEphemeral(byte[] publicKey) {
        mixHash(publicKey);
        mixKey(publicKey);
    }

    private boolean mixAgreement() {
        Optional<byte[]> agreed = primitives.agree(privateKey, peersKey);
        Arrays.fill(privateKey, (byte) 0);
        if (agreed.isPresent()) {
            mixKey(agreed.get());
        }
        return agreed.isPresent();
    }

    private void mixHash(byte[] data) {
        hash = primitives.hash(join(hash, data));
    }

    private void mixKey(byte[] material) {
        byte[][] derived = hkdf(material);
        chainingKey = derived[0];
        key = derived[1];
    }

    private byte[][] hkdf(byte[] material) {
        byte[] extracted = primitives.hmac(chainingKey, material);
        byte[] first = primitives.hmac(extracted, new byte[] {1});
        return new byte[][] {first, primitives.hmac(extracted, join(first, new byte[] {2}))};
    }

    private static byte[] join(byte[] first, byte[] second) {
        byte[] both = Arrays.copyOf(first, first.length + second.length);
        System.arraycopy(second, 0, both, first.length, second.length);
        return both;
    }
}
