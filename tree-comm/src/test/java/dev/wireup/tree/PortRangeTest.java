package dev.wireup.tree;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.tree.io.Acceptor;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PortRangeTest {
    private static final InetSocketAddress LOOPBACK = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "5000-5010|5000-5010",
                "5000:5010|5000-5010",
                "5000..5010|5000-5010",
                "' 5000 : 5010\r'|5000-5010",
                "5000|5000",
                "1-65535|1-65535",
                "7000, 5000-5010|5000-5010,7000",
                "0:0|0",
                "0|0",
                "-1|0"
            })
    void eachLaunchersSpellingIsRead(String text, String read) {
        assertThat(PortRange.parse(text).map(PortRange::toString)).contains(read);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"", "a-b", "5010-5000", "0-10", "1-65536", "5000-", "-5000", "1-2-3", "5000,", "99999999999"})
    void anythingElseIsNoRange(String text) {
        assertThat(PortRange.parse(text)).isEmpty();
    }

    @Test
    void aPortThatCannotBeIsAMalformedFrame() {
        byte[] sent = new PayloadWriter().ranges(RangeSet.only(65_536)).toBytes();

        assertThatThrownBy(() -> PortRange.read(new PayloadReader(sent))).isInstanceOf(MalformedFrame.class);
    }

    @Test
    void aListenerPassesOverPortsThatAreTakenAndSaysWhenAllAre() throws IOException {
        try (ServerSocketChannel taken = Acceptor.bind(LOOPBACK)) {
            int free;
            try (ServerSocketChannel probe = Acceptor.bind(LOOPBACK)) {
                free = probe.socket().getLocalPort();
            }
            PortRange range =
                    PortRange.parse(taken.socket().getLocalPort() + "," + free).orElseThrow();

            try (ServerSocketChannel last = Acceptor.bind(LOOPBACK, range)) {
                assertThat(last.socket().getLocalPort()).isEqualTo(free);
                assertThatThrownBy(() -> Acceptor.bind(LOOPBACK, range))
                        .hasMessageStartingWith("cannot listen on localhost at any port of the range " + range + ": ");
            }
        }
    }
}
