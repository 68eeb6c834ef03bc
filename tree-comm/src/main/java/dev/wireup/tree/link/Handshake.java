package dev.wireup.tree.link;

import static dev.wireup.tree.noise.Primitives.KEY_BYTES;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.wireup.tree.Encryption;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.noise.NoiseHandshake;
import dev.wireup.tree.noise.Primitives;
import dev.wireup.tree.noise.PrimitivesChoice;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Both ends of a link prove that they know the secret, and agree whether to encrypt, and with which keys.
 *
 * <p>Each sends a greeting: magic, version and nonce. The two greetings are the prologue of a {@link NoiseHandshake}
 * that the dialler starts, so neither can be changed and no message of it can be used again. Each payload is the hash
 * of its sender's {@link Locality}, and the listener's ends with the tree's {@link Encryption}.
 */
final class Handshake {
    private static final byte[] MAGIC = "WIREUP".getBytes(UTF_8);
    private static final short VERSION = 4;
    private static final int NONCE_BYTES = 24;
    private static final int GREETING_BYTES = MAGIC.length + Short.BYTES + NONCE_BYTES;
    private static final int REQUEST_BYTES = NoiseHandshake.OVERHEAD_BYTES + KEY_BYTES;
    private static final int REPLY_BYTES = REQUEST_BYTES + 1;
    /** By the numbers that cross. */
    private static final List<Encryption> RULES = List.of(Encryption.AUTO, Encryption.ALWAYS, Encryption.NEVER);

    private final byte[] secret;
    private final boolean dialled;
    private final String locality;
    private final byte[] greeting;
    private final ByteBuffer peerGreeting = ByteBuffer.allocate(GREETING_BYTES);
    private final ByteBuffer peerMessage;
    private Encryption encryption;
    private @Nullable NoiseHandshake noise;
    private boolean encrypts = true;
    private boolean wrongSecret;

    private Handshake(byte[] secret, boolean dialled, String locality, Encryption encryption) {
        this.secret = secret;
        this.dialled = dialled;
        this.locality = locality;
        this.encryption = encryption;
        peerMessage = ByteBuffer.allocate(dialled ? REPLY_BYTES : REQUEST_BYTES);
        greeting = ByteBuffer.allocate(GREETING_BYTES)
                .put(MAGIC)
                .putShort(VERSION)
                .put(Entropy.bytes(NONCE_BYTES))
                .array();
    }

    static Handshake ofDialler(byte[] secret, String locality) {
        return new Handshake(secret, true, locality, Encryption.ALWAYS);
    }

    static Handshake ofListener(byte[] secret, String locality, Encryption encryption) {
        return new Handshake(secret, false, locality, encryption);
    }

    byte[] greeting() {
        return greeting;
    }

    /** Takes the handshake's bytes and no others, and returns whether the peer has proved itself. */
    boolean advance(ByteBuffer input, Consumer<byte[]> output) {
        if (peerGreeting.hasRemaining()) {
            if (!fill(peerGreeting, input)) {
                return false;
            }
            checkGreeting();
            noise = startNoise();
            if (dialled) {
                output.accept(noise.writeMessage(hashOfLocality()).orElseThrow());
            }
        }
        if (!fill(peerMessage, input)) {
            return false;
        }
        Optional<byte[]> payload = requireNonNull(noise).readMessage(peerMessage.array());
        wrongSecret = dialled ? payload.isEmpty() : !reply(payload.isPresent(), output);
        if (wrongSecret) {
            throw new MalformedFrame("the handshake was changed on the way, or it does not share this step's secret");
        }
        decide(payload.orElseThrow());
        return true;
    }

    /** Whether that is why {@link #advance} threw. */
    boolean sawWrongSecret() {
        return wrongSecret;
    }

    /** Once the peer has proved itself: the rule of the listener's tree. */
    Encryption encryption() {
        return encryption;
    }

    /** Once the peer has proved itself. Null if the link is not encrypted. */
    @Nullable
    Records records() {
        return encrypts ? new Records(requireNonNull(noise).split()) : null;
    }

    /** Moves as much as fits, and returns whether the target is full. */
    private static boolean fill(ByteBuffer target, ByteBuffer input) {
        int count = Math.min(target.remaining(), input.remaining());
        target.put(input.slice(input.position(), count));
        input.position(input.position() + count);
        return !target.hasRemaining();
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

    private NoiseHandshake startNoise() {
        Primitives primitives = PrimitivesChoice.get();
        byte[] prologue = ByteBuffer.allocate(2 * GREETING_BYTES)
                .put(dialled ? greeting : peerGreeting.array())
                .put(dialled ? peerGreeting.array() : greeting)
                .array();
        return new NoiseHandshake(primitives, dialled, prologue, primitives.hash(secret), Entropy.bytes(KEY_BYTES));
    }

    /** A stranger gets random bytes, which tell it that its secret is wrong, and give it nothing to test guesses on. */
    private boolean reply(boolean toPeer, Consumer<byte[]> output) {
        byte[] payload = Arrays.copyOf(hashOfLocality(), KEY_BYTES + 1);
        payload[KEY_BYTES] = (byte) RULES.indexOf(encryption);
        Optional<byte[]> reply = toPeer ? requireNonNull(noise).writeMessage(payload) : Optional.empty();
        output.accept(reply.isPresent() ? reply.get() : Entropy.bytes(REPLY_BYTES));
        return reply.isPresent();
    }

    private void decide(byte[] peersPayload) {
        if (dialled) {
            int rule = Byte.toUnsignedInt(peersPayload[KEY_BYTES]);
            if (rule >= RULES.size()) {
                throw new MalformedFrame("it has an unknown rule for encryption");
            }
            encryption = RULES.get(rule);
        }
        boolean staysHere =
                !locality.isEmpty() && Arrays.equals(hashOfLocality(), 0, KEY_BYTES, peersPayload, 0, KEY_BYTES);
        encrypts = encryption == Encryption.ALWAYS || (encryption == Encryption.AUTO && !staysHere);
    }

    private byte[] hashOfLocality() {
        return PrimitivesChoice.get().hash(locality.getBytes(UTF_8));
    }
}
