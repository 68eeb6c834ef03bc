package dev.wireup.harness.socket;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.Libc;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.newsclub.net.unix.AFUNIXSocket;
import org.newsclub.net.unix.AFUNIXSocketAddress;
import org.newsclub.net.unix.FileDescriptorCast;

/** A rank that a test speaks for, byte by byte. */
final class WireClient implements AutoCloseable {
    private static final int SIOCOUTQ = 0x5411;
    private static final int PATIENCE_MILLIS = 20_000;

    private final Socket socket;
    private final InputStream input;
    private boolean trickling;

    WireClient(Socket socket) throws IOException {
        this.socket = socket;
        socket.setSoTimeout(PATIENCE_MILLIS);
        input = new BufferedInputStream(socket.getInputStream());
    }

    static WireClient connect(Path listener) throws IOException {
        return new WireClient(AFUNIXSocket.connectTo(AFUNIXSocketAddress.of(listener)));
    }

    static String framed(String body) {
        return String.format("%-6d%s", body.length(), body);
    }

    /** While trickling, a byte is sent only when the agent has read the one before. */
    void setTrickling(boolean wanted) {
        trickling = wanted;
    }

    void write(String bytes) throws IOException {
        if (!trickling) {
            socket.getOutputStream().write(bytes.getBytes(ISO_8859_1));
            return;
        }
        for (int i = 0; i < bytes.length(); i++) {
            awaitRead();
            socket.getOutputStream().write(bytes.charAt(i));
        }
    }

    private void awaitRead() throws IOException {
        int descriptor = FileDescriptorCast.using(((AFUNIXSocket) socket).getFileDescriptor())
                .as(Integer.class);
        ByteBuffer unread = Descriptors.struct(Integer.BYTES);
        long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(PATIENCE_MILLIS);
        while (Libc.IOCTL.checked(descriptor, SIOCOUTQ, unread) == 0 && unread.getInt(0) > 0) {
            assertThat(deadline - System.nanoTime())
                    .as("time left for the agent to read")
                    .isPositive();
            Thread.yield();
        }
    }

    /** A request that ends in a semicolon is sent as PMI-2, and any other as a PMI-1 line. */
    void send(String request) throws IOException {
        write(request.endsWith(";") ? framed(request) : request + "\n");
    }

    /** One reply in either version, without its prefix or line end. */
    String receive() throws IOException {
        String start = new String(input.readNBytes(6), ISO_8859_1);
        if (start.length() < 6) {
            throw new EOFException();
        }
        if (!start.startsWith("cmd=")) {
            return new String(input.readNBytes(Integer.parseInt(start.strip())), ISO_8859_1);
        }
        var line = new StringBuilder(start);
        for (int each = input.read(); each != '\n' && each >= 0; each = input.read()) {
            line.append((char) each);
        }
        return line.toString();
    }

    String ask(String request) throws IOException {
        send(request);
        return receive();
    }

    WireClient init(int version) throws IOException {
        assertThat(ask("cmd=init pmi_version=" + version + " pmi_subversion=" + (2 - version)))
                .contains(" rc=0 ");
        return this;
    }

    boolean hasReply() throws IOException {
        return input.available() > 0;
    }

    /** Waits for the next byte or the end of the stream, and says which it was. */
    boolean isAtEnd() throws IOException {
        return input.read() < 0;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
