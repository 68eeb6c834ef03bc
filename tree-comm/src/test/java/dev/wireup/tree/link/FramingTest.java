package dev.wireup.tree.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.tree.Envelope;
import dev.wireup.tree.Frame;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.Lane;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Shape;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FramingTest {
    private static List<Frame> everyKind(Random random) {
        byte[] payload = new byte[random.nextInt(3) * random.nextInt(20_000)];
        random.nextBytes(payload);
        var envelope = new Envelope(
                random.nextInt(),
                Lane.values()[random.nextInt(2)],
                Envelope.Kind.values()[random.nextInt(4)],
                random.nextInt(),
                payload);
        var id = new GatherId("0-9 \u00ff", random.nextInt());
        RangeSet members = RangeSet.of(random.ints(9, 0, 30).boxed().toList());
        int number = random.nextInt();
        return List.of(
                new Frame.Ping(),
                new Frame.Register("n" + number),
                new Frame.Welcome(8, Shape.KARY, Duration.ofNanos(random.nextLong())),
                new Frame.Refusal("no"),
                new Frame.Place(payload),
                new Frame.Attach(number, payload),
                new Frame.Resume(),
                new Frame.Up(3, number, envelope),
                new Frame.Down(List.of(new Frame.Addressee(4, number)), envelope),
                new Frame.Receipt(5, Lane.BULK, number),
                new Frame.Contribution(
                        number, id, members, 6, List.of(new Frame.Part(7, payload)), random.nextBoolean()),
                new Frame.Result(number, id, members, payload));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
    void everyKindOfFrameComesBackWhereverItsBytesAreCut(int seed) {
        var random = new Random(seed);
        List<Frame> sent = everyKind(random);
        var wire = new ByteArrayOutputStream();
        for (Frame frame : sent) {
            FrameCodec.Encoded encoded = FrameCodec.encode(frame);
            wire.writeBytes(Framing.startOf(encoded));
            wire.writeBytes(encoded.body());
        }

        var received = new ArrayList<Frame>();
        var framing = new Framing(new FrameBudget());
        ByteBuffer bytes = ByteBuffer.wrap(wire.toByteArray()).limit(0);
        while (bytes.limit() < bytes.capacity()) {
            bytes.limit(Math.min(bytes.capacity(), bytes.limit() + 1 + random.nextInt(40)));
            for (Frame frame = framing.read(bytes); frame != null; frame = framing.read(bytes)) {
                received.add(frame);
            }
        }

        assertThat(sent).hasSameSizeAs(Frame.class.getPermittedSubclasses());
        assertThat(received).usingRecursiveComparison().isEqualTo(sent);
    }

    @Test
    void noShortenedFramePassesForAWholeOne() {
        for (Frame frame : everyKind(new Random(1))) {
            byte[] head = FrameCodec.encode(frame).head();
            var shortened = new FrameCodec.Encoded(Arrays.copyOf(head, head.length - 1), new byte[0]);
            assertThatThrownBy(() -> FrameCodec.decode(shortened)).isInstanceOf(MalformedFrame.class);
        }
    }

    @ParameterizedTest
    @CsvSource({"0, 8", "-1, 0", "16777215, 8", "9, -1"})
    void aWelcomeToAPlaceThatNoTreeHasIsRefused(int member, int fanOut) {
        var welcome = FrameCodec.encode(new Frame.Welcome(member, new Shape(fanOut), Duration.ZERO));
        assertThatThrownBy(() -> FrameCodec.decode(welcome)).isInstanceOf(MalformedFrame.class);
    }

    @ParameterizedTest
    @CsvSource({"-1, 0", "2147483647, 0", "0, 2147483647", "0, -1"})
    void anImpossibleLengthIsRefusedBeforeAnythingIsAllocated(int head, int body) {
        ByteBuffer lengths = ByteBuffer.allocate(Framing.LENGTHS_BYTES)
                .putInt(head)
                .putInt(body)
                .flip();
        assertThatThrownBy(() -> new Framing(new FrameBudget()).read(lengths)).isInstanceOf(MalformedFrame.class);
    }
}
