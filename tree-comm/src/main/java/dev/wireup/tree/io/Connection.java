package dev.wireup.tree.io;

import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * A connected socket on the loop. What cannot be written now is queued; the owner bounds the queue by watching
 * {@link #queuedBytes}. Agent thread only.
 */
public final class Connection {
    private static final int READ_BYTES = 32 << 10;

    private final EventLoop loop;
    private final SocketChannel channel;
    private final Handler handler;
    private final SelectionKey key;
    private final Deque<ByteBuffer> queue = new ArrayDeque<>(2);
    private long queuedBytes;
    private int readBytes = READ_BYTES;
    private boolean reading = true;
    private boolean peerDeaf;

    /** Never called from inside {@link #send}. */
    public interface Handler {
        /** The buffer is reused after this returns. */
        void onBytes(ByteBuffer bytes);

        /** The queue has emptied. */
        default void onDrained() {}

        /** The peer has gone, and the socket is closed. */
        void onEnd(String reason);
    }

    public Connection(EventLoop loop, SocketChannel channel, Handler handler) throws IOException {
        this.loop = loop;
        this.channel = channel;
        this.handler = handler;
        if (channel.supportedOptions().contains(StandardSocketOptions.TCP_NODELAY)) {
            channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        }
        key = loop.register(channel, SelectionKey.OP_READ, this::onReady);
    }

    public void send(byte[] bytes) {
        int sent = queuedBytes == 0 ? write(bytes, 0) : 0;
        if (sent < bytes.length && !peerDeaf) {
            queue.add(ByteBuffer.wrap(bytes).position(sent));
            queuedBytes += bytes.length - sent;
            updateInterest();
        }
    }

    /** An empty direct buffer to fill and {@linkplain #send(ByteBuffer) send} at once. All connections share it. */
    public ByteBuffer batch() {
        return loop.writeBuffer();
    }

    /** Only while nothing is queued. It copies no more than what the socket does not take. */
    public void send(ByteBuffer batch) {
        write(batch);
        if (batch.hasRemaining() && !peerDeaf) {
            byte[] rest = new byte[batch.remaining()];
            batch.get(rest);
            queue.add(ByteBuffer.wrap(rest));
            queuedBytes += rest.length;
            updateInterest();
        }
    }

    /** For a peer that is trusted with longer turns. */
    public void readInBulk() {
        readBytes = DirectBuffers.BYTES;
    }

    public long queuedBytes() {
        return queuedBytes;
    }

    public void setReading(boolean wanted) {
        if (reading != wanted) {
            reading = wanted;
            updateInterest();
        }
    }

    /** Drops what is queued and all that is sent later. Reading goes on: the peer's last words still count. */
    public void stopSending() {
        peerDeaf = true;
        queue.clear();
        queuedBytes = 0;
        updateInterest();
    }

    /** Reads once without waiting for the selector, and returns whether any bytes came. */
    public boolean readNow() {
        if (!key.isValid()) {
            return false;
        }
        ByteBuffer bytes = loop.readBuffer().limit(readBytes);
        String reason = "the connection was closed";
        int count;
        try {
            count = channel.read(bytes);
        } catch (IOException e) {
            reason = String.valueOf(e.getMessage());
            count = -1;
        }
        if (count > 0) {
            handler.onBytes(bytes.flip());
        } else if (count < 0) {
            close();
            handler.onEnd(reason);
        }
        return count > 0;
    }

    /** The handler is not told. */
    public void close() {
        Closeables.closeQuietly(channel);
        stopSending();
    }

    private void onReady() {
        int operations = key.readyOps();
        if ((operations & SelectionKey.OP_WRITE) != 0) {
            flush();
            if (queue.isEmpty()) {
                handler.onDrained();
            }
        }
        if ((operations & SelectionKey.OP_READ) != 0 && reading) {
            readNow();
        }
    }

    @SuppressWarnings("ByteBufferBackingArray") // The queue's buffers wrap whole arrays.
    private void flush() {
        for (ByteBuffer first = queue.peek(); first != null; first = queue.peek()) {
            int sent = write(first.array(), first.position());
            if (peerDeaf) {
                return;
            }
            queuedBytes -= sent;
            if (first.position(first.position() + sent).hasRemaining()) {
                break;
            }
            queue.remove();
        }
        updateInterest();
    }

    /** Writes once, and returns how many bytes the socket took. */
    private int write(byte[] bytes, int from) {
        ByteBuffer batch = loop.writeBuffer();
        batch.put(bytes, from, Math.min(bytes.length - from, batch.remaining())).flip();
        return write(batch);
    }

    private int write(ByteBuffer batch) {
        try {
            return peerDeaf ? 0 : channel.write(batch);
        } catch (IOException e) {
            stopSending();
            return 0;
        }
    }

    private void updateInterest() {
        int interest = (reading ? SelectionKey.OP_READ : 0) | (queue.isEmpty() ? 0 : SelectionKey.OP_WRITE);
        if (key.isValid() && key.interestOps() != interest) {
            key.interestOps(interest);
        }
    }
}
