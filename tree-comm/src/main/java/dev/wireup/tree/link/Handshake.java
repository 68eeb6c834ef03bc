package dev.wireup.tree.link;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.tree.MalformedFrame;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.function.Consumer;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * Both ends of a link prove that they know the secret, which itself never crosses. Each sends a greeting (magic,
 * version, nonce), then a MAC over its role and both greetings. The role keeps a proof from being reflected.
 */
final class Handshake {
    private static final byte[] MAGIC = "WIREUP".getBytes(UTF_8);
    private static final short VERSION = 4;
    private static final int NONCE_BYTES = 24;
    private static final int GREETING_BYTES = MAGIC.length + Short.BYTES + NONCE_BYTES;
    private static final int PROOF_BYTES = 32;

    private final byte[] secret;
    private final boolean dialled;
    private final byte[] greeting;
    private final ByteBuffer peerGreeting = ByteBuffer.allocate(GREETING_BYTES);
    private final ByteBuffer peerProof = ByteBuffer.allocate(PROOF_BYTES);
    private boolean wrongSecret;

    /** Exactly one end of a link has {@code dialled}. */
    Handshake(byte[] secret, boolean dialled) {
        this.secret = secret;
        this.dialled = dialled;
        greeting = ByteBuffer.allocate(GREETING_BYTES)
                .put(MAGIC)
                .putShort(VERSION)
                .put(Entropy.bytes(NONCE_BYTES))
                .array();
    }

    byte[] greeting() {
        return greeting;
    }

    /** Takes the handshake's bytes and no others, and returns whether the peer has proved itself. */
    boolean advance(ByteBuffer input, Consumer<byte[]> output) {
        if (peerGreeting.hasRemaining()) {
            if (!Framing.fill(peerGreeting, input)) {
                return false;
            }
            checkGreeting();
            output.accept(proof(dialled, greeting, peerGreeting.array()));
        }
        if (!Framing.fill(peerProof, input)) {
            return false;
        }
        wrongSecret = !MessageDigest.isEqual(peerProof.array(), proof(!dialled, peerGreeting.array(), greeting));
        if (wrongSecret) {
            throw new MalformedFrame("it does not share this step's secret");
        }
        return true;
    }

    /** Whether that is why {@link #advance} threw. */
    boolean sawWrongSecret() {
        return wrongSecret;
    }

    private void checkGreeting() {
        if (!Arrays.equals(MAGIC, 0, MAGIC.length, peerGreeting.array(), 0, MAGIC.length)) {
            throw new MalformedFrame("it is not a Wireup node");
        }
        short version = peerGreeting.getShort(MAGIC.length);
        if (version != VERSION) {
            throw new MalformedFrame("it speaks tree version " + version + ", and this node " + VERSION);
        }
    }

    private byte[] proof(boolean proverDialled, byte[] proverGreeting, byte[] checkerGreeting) {
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(secret, mac.getAlgorithm()));
            mac.update((byte) (proverDialled ? 1 : 0));
            mac.update(proverGreeting);
            return mac.doFinal(checkerGreeting);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("every JDK has HmacSHA256", e);
        }
    }
}
