package dev.wireup.pmix.library;

import dev.wireup.pmix.message.PmixMessage;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.PayloadWriter;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.function.Consumer;

/** Messages on a pipe, each after its length. A pipe that breaks is not an error here: its other end has gone. */
final class MessageStreams {
    private MessageStreams() {}

    static void readAll(InputStream stream, Consumer<PmixMessage> receiver) {
        try (var in = new DataInputStream(stream)) {
            while (true) {
                receiver.accept(PmixMessage.decode(in.readNBytes(in.readInt())));
            }
        } catch (IOException | MalformedFrame ended) {
            return;
        }
    }

    static void write(OutputStream stream, PmixMessage message) {
        synchronized (stream) {
            try {
                stream.write(new PayloadWriter().bytes(message.encode()).toBytes());
                stream.flush();
            } catch (IOException ended) {
                return;
            }
        }
    }
}
