package dev.wireup.tree.link;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.tree.Encryption;
import dev.wireup.tree.io.DirectBuffers;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;

/** However an encrypted stream is cut into reads or damaged, only what was sent comes out of it. */
public final class RecordsFuzzer {
    private static final byte[] SECRET = {1, 2, 3};
    private static final int SCRIPT_BYTES = 5;
    private static final int MOST_RECORDS = 16;

    private RecordsFuzzer() {}

    /**
     * The input is the size of the pieces that are read, two bytes for a place in the stream, two masks for the bytes
     * there, and then the size of each record.
     */
    public static void fuzzerTestOneInput(byte[] input) {
        byte[] script =
                Arrays.copyOf(input, Math.min(Math.max(input.length, SCRIPT_BYTES + 1), SCRIPT_BYTES + MOST_RECORDS));
        Handshake dialler = Handshake.ofDialler(SECRET, "");
        Handshake listener = Handshake.ofListener(SECRET, "", Encryption.AUTO);
        meet(dialler, listener);
        Records sender = requireNonNull(dialler.records());
        var sent = new ByteArrayOutputStream();
        ByteBuffer stream = DirectBuffers.take();
        for (int record = SCRIPT_BYTES; record < script.length; record++) {
            byte[] text = new byte[1 + 8 * Byte.toUnsignedInt(script[record])];
            Arrays.fill(text, (byte) record);
            sent.writeBytes(text);
            int start = stream.position();
            sender.seal(stream.position(start + Records.HEADER_BYTES).put(text), start);
        }
        int place = Short.toUnsignedInt(ByteBuffer.wrap(script).getShort(1)) % (stream.position() - 2);
        stream.put(place, (byte) (stream.get(place) ^ script[3]));
        stream.put(place + 2, (byte) (stream.get(place + 2) ^ script[4]));

        byte[] read =
                readAll(requireNonNull(listener.records()), stream.flip(), 1 + 16 * Byte.toUnsignedInt(script[0]));

        DirectBuffers.give(stream);
        assertThat(read).isEqualTo(Arrays.copyOf(sent.toByteArray(), read.length));
        assertThat(read.length == sent.size()).isEqualTo(script[3] == 0 && script[4] == 0);
    }

    private static byte[] readAll(Records reader, ByteBuffer stream, int pieceBytes) {
        var read = new ByteArrayOutputStream();
        Records.State state = Records.State.SOUND;
        for (int at = 0; at < stream.limit() && state == Records.State.SOUND; at += pieceBytes) {
            state = reader.read(stream.slice(at, Math.min(pieceBytes, stream.limit() - at)), text -> {
                while (text.hasRemaining()) {
                    read.write(text.get());
                }
                return true;
            });
        }
        return read.toByteArray();
    }

    private static void meet(Handshake dialler, Handshake listener) {
        var said = new ArrayList<byte[]>();
        listener.advance(ByteBuffer.wrap(dialler.greeting()), said::add);
        dialler.advance(ByteBuffer.wrap(listener.greeting()), said::add);
        assertThat(listener.advance(ByteBuffer.wrap(said.get(0)), said::add)).isTrue();
        assertThat(dialler.advance(ByteBuffer.wrap(said.get(1)), said::add)).isTrue();
    }
}
