package dev.wireup.tree.link;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.tree.Encryption;
import dev.wireup.tree.Frame;
import dev.wireup.tree.Link;
import dev.wireup.tree.Network;
import dev.wireup.tree.PortRange;
import dev.wireup.tree.io.EventLoop;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The test is a relay on loopback between the two ends of a link, and passes on what it likes. */
class TamperingTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final byte[] SECRET = "the secret".getBytes(UTF_8);
    private static final int SECONDS = 60;
    private static final String TAMPERED = " was changed, repeated, left out or reordered on the way";
    /** The greetings, the dialler's message and the listener's. */
    private static final int[] HANDSHAKE_BYTES = {32, 32, 80, 81};

    private final End dialler = new End();
    private final End listener = new End();
    private final EventLoop loop = EventLoop.start("test");
    private final Socket toListener = new Socket();
    private Socket toDialler = new Socket();

    TamperingTest() throws IOException {}

    /** Notes what it hears, in order. */
    private final class End implements Network.Outcome, Link.Receiver {
        private final BlockingQueue<String> heard = new LinkedBlockingQueue<>();
        private final CompletableFuture<Link> link = new CompletableFuture<>();

        @Override
        public Link.Receiver onConnected(Link proved) {
            link.complete(proved);
            return this;
        }

        @Override
        public void onFailed(String reason) {
            heard.add(reason);
        }

        @Override
        public void onFrame(Frame frame) {
            heard.add(((Frame.Register) frame).name());
        }

        @Override
        public void onClosed(String reason) {
            heard.add(reason);
        }

        void say(String text) throws Exception {
            Link proved = link.get(SECONDS, TimeUnit.SECONDS);
            loop.post(() -> proved.send(new Frame.Register(text)));
        }

        String next() throws InterruptedException {
            return requireNonNull(heard.poll(SECONDS, TimeUnit.SECONDS));
        }
    }

    @AfterEach
    void stop() throws IOException {
        toDialler.close();
        toListener.close();
        loop.stop();
    }

    private int listen(Encryption rule) throws IOException {
        var anyPort = new InetSocketAddress(LOOPBACK, 0);
        return loop.call(
                () -> TreeListener.listen(loop, anyPort, PortRange.ANY, SECRET, rule, 1, listener::onConnected));
    }

    private void dial(int port) {
        var network = new TcpNetwork(loop, List.of(new InetSocketAddress(LOOPBACK, port)), SECRET);
        loop.post(() -> network.dialRoot(Duration.ofSeconds(SECONDS), dialler));
    }

    /** Flips a bit in that byte of the whole handshake, if it has so many. */
    private void relayHandshake(Encryption rule, int changed) throws IOException {
        toListener.connect(new InetSocketAddress(LOOPBACK, listen(rule)));
        try (var relay = new ServerSocket(0, 1, LOOPBACK)) {
            dial(relay.getLocalPort());
            toDialler = relay.accept();
        }
        for (Socket each : List.of(toDialler, toListener)) {
            each.setSoTimeout(SECONDS * 1000);
            each.setTcpNoDelay(true);
        }
        int at = changed;
        for (int turn = 0; turn < HANDSHAKE_BYTES.length; turn++) {
            byte[] message =
                    (turn % 2 == 0 ? toDialler : toListener).getInputStream().readNBytes(HANDSHAKE_BYTES[turn]);
            if (at >= 0 && at < message.length) {
                message[at] ^= 2;
            }
            at -= message.length;
            (turn % 2 == 0 ? toListener : toDialler).getOutputStream().write(message);
        }
    }

    private byte[] recordOf(String text) throws Exception {
        dialler.say(text);
        return nextRecord(toDialler);
    }

    private static byte[] nextRecord(Socket from) throws IOException {
        var in = new DataInputStream(from.getInputStream());
        int header = in.readInt();
        assertThat((short) header).isEqualTo((short) ~(header >>> 16));
        return ByteBuffer.allocate(4 + (header >>> 16))
                .putInt(header)
                .put(in.readNBytes(header >>> 16))
                .array();
    }

    private void pass(byte[]... records) throws IOException {
        for (byte[] record : records) {
            toListener.getOutputStream().write(record);
        }
    }

    private void assertBothEndsAreTold() throws Exception {
        toDialler.getOutputStream().write(nextRecord(toListener));
        assertThat(dialler.next()).isEqualTo("what was sent to it" + TAMPERED);
        toListener.close();
        assertThat(listener.next()).isEqualTo("what it sent" + TAMPERED);
        assertThat(loop.call(listener.heard::size)).isZero();
    }

    @ParameterizedTest
    @EnumSource(names = {"AUTO", "ALWAYS"})
    void aRelayReadsNothingThoughBothEndsSeeOnlyLoopback(Encryption rule) throws Exception {
        relayHandshake(rule, -1);
        byte[] record = recordOf("a password");
        for (byte each : record) {
            pass(new byte[] {each});
        }

        assertThat(listener.next()).isEqualTo("a password");
        assertThat(new String(record, ISO_8859_1)).doesNotContain("password");
    }

    @Test
    void aTreeThatNeverEncryptsSendsBareFrames() throws Exception {
        relayHandshake(Encryption.NEVER, -1);
        dialler.say("a password");

        assertThat(new String(toDialler.getInputStream().readNBytes(34), ISO_8859_1))
                .endsWith("a password");
    }

    /** The length, its copy, the text's first and last bytes, and the tag's. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3, 4, 33, 34, 49})
    void aChangedRecordEndsTheLink(int at) throws Exception {
        relayHandshake(Encryption.AUTO, -1);
        byte[] first = recordOf("first");
        byte[] second = recordOf("second");
        second[at] ^= 1;
        pass(first, second);

        assertThat(listener.next()).isEqualTo("first");
        assertBothEndsAreTold();
    }

    @Test
    void aRepeatedRecordEndsTheLink() throws Exception {
        relayHandshake(Encryption.AUTO, -1);
        byte[] record = recordOf("once");
        pass(record, record);

        assertThat(listener.next()).isEqualTo("once");
        assertBothEndsAreTold();
    }

    @Test
    void aRecordOutOfTurnEndsTheLinkAndTheNextIsNotRead() throws Exception {
        relayHandshake(Encryption.AUTO, -1);
        byte[] first = recordOf("first");
        byte[] second = recordOf("second");
        pass(ByteBuffer.allocate(first.length + second.length)
                .put(second)
                .put(first)
                .array());

        assertBothEndsAreTold();
    }

    @Test
    void theSenderIsToldThoughTheWayToItIsFull() throws Exception {
        relayHandshake(Encryption.AUTO, -1);
        listener.say("x".repeat(16 << 20));
        byte[] record = recordOf("once");
        pass(record, record);
        assertThat(listener.next()).isEqualTo("once");

        byte[] next;
        do {
            next = nextRecord(toListener);
            toDialler.getOutputStream().write(next);
        } while (next.length > Records.OVERHEAD_BYTES);

        assertThat(dialler.next()).isEqualTo("what was sent to it" + TAMPERED);
    }

    @Test
    void aRecordThatIsSentBackEndsTheLink() throws Exception {
        relayHandshake(Encryption.AUTO, -1);
        toDialler.getOutputStream().write(recordOf("mine"));

        assertThat(dialler.next()).isEqualTo("what it sent" + TAMPERED);
    }

    @Test
    void aBareFrameInPlaceOfARecordEndsTheLink() throws Exception {
        relayHandshake(Encryption.AUTO, -1);
        pass(Framing.startOf(FrameCodec.encode(new Frame.Register("bare"))));

        assertBothEndsAreTold();
    }

    @Test
    void aRecordThatIsCutShortIsNotRead() throws Exception {
        relayHandshake(Encryption.AUTO, -1);
        byte[] record = recordOf("all but the tag's end");
        pass(Arrays.copyOf(record, record.length - 1));
        toListener.close();

        assertThat(listener.next()).isEqualTo("the connection was closed in the middle of a message");
    }

    /** Both nonces; the dialler's key, locality and tag; and the listener's, with its rule at 208. */
    @ParameterizedTest
    @ValueSource(ints = {8, 63, 64, 96, 143, 144, 176, 208, 224})
    void aChangedHandshakeMakesNoLink(int at) throws Exception {
        relayHandshake(Encryption.AUTO, at);

        assertThat(dialler.next()).contains("the handshake was changed on the way");
        assertThat(dialler.link).isNotDone();
    }

    @ParameterizedTest
    @EnumSource
    void largeFramesCrossWholeAndInOrder(Encryption rule) throws Exception {
        dial(listen(rule));
        var random = new Random(1);
        List<String> texts = random.ints(12, 0, 1 << 20)
                .mapToObj(size -> {
                    byte[] bytes = new byte[size];
                    random.nextBytes(bytes);
                    return HexFormat.of().formatHex(bytes);
                })
                .toList();
        for (String text : texts) {
            dialler.say(text);
        }

        for (String text : texts) {
            assertThat(listener.next().equals(text)).isTrue();
        }
    }
}
