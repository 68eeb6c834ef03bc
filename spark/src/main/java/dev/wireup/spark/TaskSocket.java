package dev.wireup.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.tree.io.Closeables;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.HashMap;
import java.util.Map;

/** Numbers and environments between a task and its node. One thread may read while another writes. */
final class TaskSocket implements Closeable {
    private static final int MAX_ENVIRONMENT_BYTES = 16 << 20;

    // The JDK's streams over a channel share a lock, so a read would hold up a write.
    private final SocketChannel channel;

    TaskSocket(SocketChannel channel) {
        this.channel = channel;
    }

    void sendNumber(int number) throws IOException {
        write(ByteBuffer.allocate(Integer.BYTES).putInt(number).flip());
    }

    int receiveNumber() throws IOException {
        return read(Integer.BYTES).getInt();
    }

    void sendEnvironment(Map<String, String> environment) throws IOException {
        var text = new StringBuilder();
        environment.forEach(
                (name, value) -> text.append(name).append('\0').append(value).append('\0'));
        ByteBuffer bytes = UTF_8.encode(text.toString());
        sendNumber(bytes.remaining());
        write(bytes);
    }

    Map<String, String> receiveEnvironment() throws IOException {
        int size = receiveNumber();
        if (size < 0 || size > MAX_ENVIRONMENT_BYTES) {
            throw new IOException("an environment cannot have " + size + " bytes");
        }
        String[] words = UTF_8.decode(read(size)).toString().split("\0", -1);
        var environment = new HashMap<String, String>();
        for (int at = 0; at + 1 < words.length; at += 2) {
            environment.put(words[at], words[at + 1]);
        }
        return environment;
    }

    @Override
    public void close() {
        Closeables.closeQuietly(channel);
    }

    private void write(ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            channel.write(bytes);
        }
    }

    private ByteBuffer read(int size) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(size);
        while (bytes.hasRemaining()) {
            if (channel.read(bytes) < 0) {
                throw new EOFException();
            }
        }
        return bytes.flip();
    }
}
