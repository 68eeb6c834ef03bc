package dev.wireup.tree.link;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class HandshakeTest {
    private static final byte[] SECRET = "a secret of thirty-two bytes....".getBytes(UTF_8);

    /** All that an end sends when it has been greeted by {@code peer}. */
    private static byte[] wordsOf(Handshake end, Handshake peer) {
        var words = new ByteArrayOutputStream();
        words.writeBytes(end.greeting());
        assertThat(end.advance(ByteBuffer.wrap(peer.greeting()), words::writeBytes))
                .isFalse();
        return words.toByteArray();
    }

    @Test
    void theSecretIsProvedWithoutCrossingAndWhatFollowsIsLeftUnread() {
        var listener = new Handshake(SECRET, false);
        byte[] words = wordsOf(new Handshake(SECRET, true), listener);
        ByteBuffer input = ByteBuffer.wrap(Arrays.copyOf(words, words.length + 5));

        assertThat(listener.advance(input, proof -> {})).isTrue();
        assertThat(input.remaining()).isEqualTo(5);
        assertThat(new String(words, ISO_8859_1)).doesNotContain(new String(SECRET, ISO_8859_1));
    }

    @Test
    void anotherSecretTheSameRoleOrAnotherLinksProofIsRefused() {
        for (int trick = 0; trick < 3; trick++) {
            var listener = new Handshake(SECRET, false);
            var peer = new Handshake(trick == 0 ? "another".getBytes(UTF_8) : SECRET, trick != 1);
            byte[] words = wordsOf(peer, trick == 2 ? new Handshake(SECRET, false) : listener);

            assertThatThrownBy(() -> listener.advance(ByteBuffer.wrap(words), proof -> {}))
                    .hasMessageContaining("secret");
        }
    }

    @Test
    void anotherVersionIsNamed() {
        byte[] greeting = new Handshake(SECRET, true).greeting();
        greeting[7] = 9;
        assertThatThrownBy(() -> new Handshake(SECRET, false).advance(ByteBuffer.wrap(greeting), proof -> {}))
                .hasMessageContaining("tree version 9");
    }
}
