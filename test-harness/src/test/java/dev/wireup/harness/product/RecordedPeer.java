package dev.wireup.harness.product;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;

/**
 * The other end of a Unix socket, as another version of Wireup would be: it has fixed answers, and none of our code. A
 * request ends with its stream or with two NULs. Text has one char per byte.
 */
final class RecordedPeer implements AutoCloseable {
    private final Path socket;
    private final ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    private final List<String> requests = new CopyOnWriteArrayList<>();

    RecordedPeer(Path socket, UnaryOperator<String> answers) throws IOException {
        this.socket = socket;
        listener.bind(UnixDomainSocketAddress.of(socket));
        new Thread(() -> serve(answers), "recorded-peer").start();
    }

    /** Says this and no more, and returns all that is answered. */
    static String ask(Path socket, String request) throws IOException {
        try (SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
            channel.write(ByteBuffer.wrap(request.getBytes(ISO_8859_1)));
            channel.shutdownOutput();
            return new String(Channels.newInputStream(channel).readAllBytes(), ISO_8859_1);
        }
    }

    /** Another test's listing may be among them. */
    List<String> requests() {
        return requests;
    }

    private void serve(UnaryOperator<String> answers) {
        while (listener.isOpen()) {
            try (SocketChannel channel = listener.accept()) {
                String request = read(Channels.newInputStream(channel));
                requests.add(request);
                channel.write(ByteBuffer.wrap(answers.apply(request).getBytes(ISO_8859_1)));
            } catch (IOException closedOrClientGone) {
                // The loop's condition tells which.
            }
        }
    }

    private static String read(InputStream input) throws IOException {
        var text = new StringBuilder();
        int each;
        while (text.indexOf("\0\0", text.length() - 2) < 0 && (each = input.read()) >= 0) {
            text.append((char) each);
        }
        return text.toString();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        Files.deleteIfExists(socket);
    }
}
