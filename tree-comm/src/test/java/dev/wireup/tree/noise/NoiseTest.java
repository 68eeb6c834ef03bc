package dev.wireup.tree.noise;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class NoiseTest {
    /**
     * The payloads and messages of the test vector for Noise_NNpsk0_25519_ChaChaPoly_SHA256 that the authors of
     * Cacophony have published (github.com/haskell-cryptography/cacophony, vectors/cacophony.txt). The ends take turns.
     */
    private static final List<String> VECTOR = List.of(
            "4c756477696720766f6e204d69736573",
            "ca35def5ae56cec33dc2036731ab14896bc4c75dbb07a61f879f8e3afa4c7944"
                    + "79b962b8aff8485742ac32f905ba45369e2465fb59e138a93d67a0d1266b6a54",
            "4d757272617920526f746862617264",
            "95ebc60d2b1fa672c1f46a8aa265ef51bfe38e7ccb39ec5be34069f144808843"
                    + "d6062704d5a9c422a8e834423f8c1feada7e8d0d910a1a2cd030fb584221e3",
            "462e20412e20486179656b",
            "e632c3763d7669067383433197a3baddf146e9e70ad4b4e9e59e0f",
            "4361726c204d656e676572",
            "64c6bee32ea91c8474bb4c21d7a700109ad45af77b29764ba5eb1e",
            "4a65616e2d426170746973746520536179",
            "e2fa0bed0603b62d3ccac2ecabbf3fe33f3e86514909b323361626266cb2471cc8",
            "457567656e2042f6686d20766f6e2042617765726b",
            "0c01dc9cec1fe4ddd692e8dd32188aa351088dc91183639a53b57aa4692b5ebdef8b8ca111");

    private static final String PROLOGUE = "4a6f686e2047616c74";
    private static final String SHARED_KEY = "54686973206973206d7920417573747269616e20706572737065637469766521";
    private static final String INITIATORS_KEY = "893e28b9dc6ca8d611ab664754b8ceb7bac5117349a4439a6b0569da977c464a";
    private static final String RESPONDERS_KEY = "bbdb4cdbd309f1a1f2e1456967fe288cadd6f712d65dc7b7793d5e63da6b375b";

    static List<Primitives> libraries() {
        Primitives system = OpenSslPrimitives.load("libabsent.so", "libcrypto.so.3", "libcrypto.so.1.1");
        return List.of(new JdkPrimitives(), requireNonNull(system, "this test needs OpenSSL's libcrypto"));
    }

    private static byte[] bytes(String hex) {
        return HexFormat.of().parseHex(hex);
    }

    private static NoiseHandshake end(Primitives library, boolean initiator) {
        byte[] own = bytes(initiator ? INITIATORS_KEY : RESPONDERS_KEY);
        return new NoiseHandshake(library, initiator, bytes(PROLOGUE), bytes(SHARED_KEY), own);
    }

    @ParameterizedTest
    @MethodSource("libraries")
    void everyMessageIsThePublishedOne(Primitives library) {
        List<NoiseHandshake> ends = List.of(end(library, true), end(library, false));
        for (int turn = 0; turn < 2; turn++) {
            byte[] payload = bytes(VECTOR.get(2 * turn));
            byte[] message = bytes(VECTOR.get(2 * turn + 1));

            assertThat(ends.get(turn).writeMessage(payload)).contains(message);
            assertThat(ends.get(1 - turn).readMessage(message)).contains(payload);
        }
        var ciphers = ends.stream().map(NoiseHandshake::split).toList();
        for (int turn = 2; turn < VECTOR.size() / 2; turn++) {
            byte[] payload = bytes(VECTOR.get(2 * turn));
            byte[] message = bytes(VECTOR.get(2 * turn + 1));
            ByteBuffer buffer = ByteBuffer.allocateDirect(message.length).put(0, payload);

            ciphers.get(turn % 2).sending().seal(buffer, 0, payload.length);
            assertThat(buffer).isEqualTo(ByteBuffer.wrap(message));
            assertThat(ciphers.get(1 - turn % 2).receiving().open(buffer, 0, payload.length))
                    .isTrue();
            assertThat(buffer.limit(payload.length)).isEqualTo(ByteBuffer.wrap(payload));
        }
    }

    @ParameterizedTest
    @MethodSource("libraries")
    void aChangeToAnyByteOfAMessageIsNoticed(Primitives library) {
        for (int at = 0; at < VECTOR.get(1).length() / 2; at++) {
            byte[] message = bytes(VECTOR.get(1));
            message[at] ^= (byte) 0x80;

            assertThat(end(library, false).readMessage(message)).isEmpty();
        }
    }

    @ParameterizedTest
    @MethodSource("libraries")
    void aPublicKeyThatWouldGiveAKnownResultIsRefused(Primitives library) {
        assertThat(library.agree(bytes(INITIATORS_KEY), new byte[32])).isEmpty();
    }

    @Test
    void eachLibraryOpensWhatTheOtherSeals() {
        var random = new Random(1);
        List<Primitives> both = libraries();
        for (int round = 0; round < 40; round++) {
            byte[] text = new byte[round < 2 ? 0 : random.nextInt(65_520)];
            random.nextBytes(text);
            long nonce = random.nextLong();
            ByteBuffer buffer = ByteBuffer.allocateDirect(3 + text.length + 16).put(3, text);

            both.get(round % 2).seal(bytes(SHARED_KEY), nonce, new byte[0], buffer, 3, text.length);

            assertThat(both.get(1 - round % 2).open(bytes(SHARED_KEY), nonce, new byte[0], buffer, 3, text.length))
                    .isTrue();
            assertThat(buffer.slice(3, text.length)).isEqualTo(ByteBuffer.wrap(text));
        }
    }

    @Test
    void aLibraryThatIsAbsentOrLacksAPrimitiveIsPassedOver() {
        assertThat(OpenSslPrimitives.load("libabsent.so", "libm.so.6")).isNull();
    }
}
