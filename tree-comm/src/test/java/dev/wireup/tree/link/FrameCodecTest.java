package dev.wireup.tree.link;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.wireup.tree.Frame;
import dev.wireup.tree.MalformedFrame;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FrameCodecTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5})
    void framesComeBackWhereverTheirBytesAreCut(int seed) {
        var random = new Random(seed);
        var sent = new ArrayList<Frame>();
        var wire = new ByteArrayOutputStream();
        for (int i = 0; i < 100; i++) {
            byte[] payload = new byte[random.nextInt(3) * random.nextInt(500)];
            random.nextBytes(payload);
            sent.add(new Frame(Frame.Kind.values()[random.nextInt(4)], random.nextInt(), payload));
            wire.writeBytes(FrameCodec.encode(sent.get(i)));
        }

        var received = new ArrayList<Frame>();
        var decoder = new FrameCodec();
        ByteBuffer bytes = ByteBuffer.wrap(wire.toByteArray()).limit(0);
        while (bytes.limit() < bytes.capacity()) {
            bytes.limit(Math.min(bytes.capacity(), bytes.limit() + 1 + random.nextInt(40)));
            for (Frame frame = decoder.decode(bytes); frame != null; frame = decoder.decode(bytes)) {
                received.add(frame);
            }
        }

        assertThat(received).usingRecursiveComparison().isEqualTo(sent);
    }

    @ParameterizedTest
    @CsvSource({"-1, 0", "2147483647, 0", "0, 4", "0, -1"})
    void anImpossibleHeaderIsRefusedBeforeAnythingIsAllocated(int length, byte kind) {
        ByteBuffer header =
                ByteBuffer.allocate(9).putInt(length).putInt(0).put(kind).flip();
        assertThatThrownBy(() -> new FrameCodec().decode(header)).isInstanceOf(MalformedFrame.class);
    }
}
