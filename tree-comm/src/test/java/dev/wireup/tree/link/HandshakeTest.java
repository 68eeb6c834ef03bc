package dev.wireup.tree.link;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.tree.Encryption;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HandshakeTest {
    private static final byte[] SECRET = "a secret of thirty-two bytes....".getBytes(UTF_8);

    private static Handshake listener() {
        return Handshake.ofListener(SECRET, "", Encryption.AUTO);
    }

    /** What an end says when it hears these, one after another. */
    private static byte[] answer(Handshake end, byte[]... heard) {
        var said = new ArrayList<byte[]>();
        for (byte[] bytes : heard) {
            end.advance(ByteBuffer.wrap(bytes), said::add);
        }
        assertThat(said).hasSize(1);
        return said.get(0);
    }

    @ParameterizedTest
    @CsvSource({
        "AUTO, here, here, false",
        "AUTO, here, there, true",
        "AUTO, here, '', true",
        "AUTO, '', here, true",
        "AUTO, '', '', true",
        "ALWAYS, here, here, true",
        "NEVER, '', '', false"
    })
    void bothEndsComeToTheSameChoice(Encryption rule, String diallers, String listeners, boolean encrypted) {
        Handshake dialler = Handshake.ofDialler(SECRET, diallers);
        Handshake listener = Handshake.ofListener(SECRET, listeners, rule);
        byte[] reply = answer(listener, dialler.greeting(), answer(dialler, listener.greeting()));
        ByteBuffer input = ByteBuffer.wrap(Arrays.copyOf(reply, reply.length + 5));

        assertThat(dialler.advance(input, more -> {})).isTrue();

        assertThat(input.remaining()).as("what follows is left unread").isEqualTo(5);
        assertThat(dialler.encryption()).isEqualTo(rule);
        assertThat(List.of(dialler.records() != null, listener.records() != null))
                .containsOnly(encrypted);
    }

    @Test
    void anotherSecretIsRefusedByBothEnds() {
        Handshake dialler = Handshake.ofDialler("another".getBytes(UTF_8), "");
        Handshake listener = listener();
        byte[] request = answer(dialler, listener.greeting());
        listener.advance(ByteBuffer.wrap(dialler.greeting()), nothing -> {});
        var reply = new ArrayList<byte[]>();

        assertThatThrownBy(() -> listener.advance(ByteBuffer.wrap(request), reply::add))
                .hasMessageContaining("secret");
        assertThatThrownBy(() -> answer(dialler, reply.get(0))).hasMessageContaining("secret");
        assertThat(dialler.sawWrongSecret()).isTrue();
    }

    @Test
    void whatWasSaidOnAnotherLinkProvesNothing() {
        Handshake dialler = Handshake.ofDialler(SECRET, "");
        byte[] request = answer(dialler, listener().greeting());

        assertThatThrownBy(() -> answer(listener(), dialler.greeting(), request))
                .hasMessageContaining("secret");
    }

    @Test
    void anotherVersionIsNamed() {
        byte[] greeting = Handshake.ofDialler(SECRET, "").greeting();
        greeting[7] = 9;

        assertThatThrownBy(() -> answer(listener(), greeting)).hasMessageContaining("tree version 9");
    }

    @ParameterizedTest
    @CsvSource({
        "127.0.0.1, 127.0.1.1, true",
        "::1, ::1, true",
        "192.0.2.1, 192.0.2.1, true",
        "192.0.2.1, 192.0.2.2, false"
    })
    void onlyAConnectionToItselfSeemsLocalToAMachine(String from, String to, boolean local) {
        String name = Locality.of(new InetSocketAddress(from, 1), new InetSocketAddress(to, 2));

        assertThat(name.isEmpty()).isEqualTo(!local);
        assertThat(name.endsWith(":2") && name.contains(" net:[")).isEqualTo(local);
    }
}
