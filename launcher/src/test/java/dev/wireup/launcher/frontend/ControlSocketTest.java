package dev.wireup.launcher.frontend;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.node.context.Caller;
import dev.wireup.node.context.ShellState;
import dev.wireup.node.context.Streams;
import dev.wireup.node.process.ResourceLimits;
import dev.wireup.supervisor.ending.Signal;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Golden bytes of what the C speaks. Both ends are of one build, which a pool checks by the field B. */
class ControlSocketTest {
    private static final String FIELDS = String.join(
            "\0",
            "Bwireup-build-1",
            "hhead",
            "p/opt/wireup",
            "arun",
            "aapp",
            "eA=b=c",
            "f7",
            "l7 1024 4096",
            "z0",
            "z2",
            "n5",
            "u18",
            "c/work",
            "j42",
            "m99",
            "qstatus",
            "d-hosts",
            "",
            "");

    @ParameterizedTest
    @ValueSource(ints = {1, 7, 1000})
    void fieldsAndThenSignalsAreReadHoweverTheyAreSplit(int piece) throws IOException {
        var socket = new FakeSocket(FIELDS + "\17\0\2", piece);
        var signals = new ArrayList<Signal>();

        var request = new LaunchRequest(socket.readFields());
        socket.readSignals(signals::add);

        Caller caller = request.caller(3, new Streams(4, 5, 6));
        assertThat(List.of(request.build(), caller.host(), caller.product()))
                .containsExactly("wireup-build-1", "head", "/opt/wireup");
        assertThat(caller.arguments()).containsExactly("run", "app");
        assertThat(caller.environment()).isEqualTo(Map.of("A", "b=c"));
        assertThat(caller.descriptors()).containsExactly(7);
        assertThat(caller.shell())
                .isEqualTo(new ShellState(
                        "/work",
                        18,
                        new ResourceLimits(Map.of(7, new ResourceLimits.Limit(1024, 4096)), List.of(0, 2), 5)));
        assertThat(caller.frontEnd()).isEqualTo(new Caller.FrontEndProcess(42, 99, "status"));
        assertThat(request.poolsOptions()).containsExactly("-hosts");
        assertThat(signals).containsExactly(Signal.TERM, Signal.INT);
        assertThat(socket.sent).containsExactly(0xc0000000);
    }

    @Test
    void timeoutsAndTheStatusGoUpAsNumbers() {
        var socket = new FakeSocket("", 1);

        socket.announce(Duration.ZERO);
        socket.announce(Duration.ofMillis(1500));
        socket.killUnlessHeardWithin(Duration.ofSeconds(30));
        socket.tell(143);

        assertThat(socket.sent).containsExactly(0xbffffffe, -31, 143);
    }

    @Test
    void fieldsThatBreakOffAreRefused() {
        assertThatThrownBy(new FakeSocket("arun\0aap", 3)::readFields).isInstanceOf(EOFException.class);
    }

    private static final class FakeSocket extends ControlSocket {
        private final List<Integer> sent = new ArrayList<>();
        private final int piece;
        private String unread;

        FakeSocket(String bytes, int piece) {
            unread = bytes;
            this.piece = piece;
        }

        @Override
        protected String receive() {
            String next = unread.substring(0, Math.min(piece, unread.length()));
            unread = unread.substring(next.length());
            return next;
        }

        @Override
        protected void send(byte[] bytes) {
            sent.add(ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder()).getInt());
        }
    }
}
