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
    /** The JDK copies all that it is offered, however little the socket then takes. */
    private static final int WRITE_BYTES = 128 << 10;

    private final EventLoop loop;
    private final SocketChannel channel;
    private final Handler handler;
    private final SelectionKey key;
    private final Deque<ByteBuffer> queue = new ArrayDeque<>(2);
    private long queuedBytes;
    private boolean reading = true;
    private boolean peerDeaf;

    /** Never called from inside {@link #send}. */
    public interface Handler {
        /** The buffer is reused after this returns. */
        void onBytes(ByteBuffer bytes);

        /** The queue has emptied. */
        void onDrained();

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
        if (peerDeaf || !isOpen()) {
            return;
        }
        queue.add(ByteBuffer.wrap(bytes));
        queuedBytes += bytes.length;
        if (queue.size() == 1) {
            flush();
        }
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
        if (!isOpen()) {
            return false;
        }
        ByteBuffer bytes = loop.readBuffer();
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

    public boolean isOpen() {
        return key.isValid();
    }

    /** The handler is not told. */
    public void close() {
        Closeables.closeQuietly(channel);
        stopSending();
    }

    private void onReady(SelectionKey ready) {
        int operations = ready.readyOps();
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

    private void flush() {
        try {
            for (ByteBuffer first = queue.peek(); first != null; first = queue.peek()) {
                first.limit(Math.min(first.capacity(), first.position() + WRITE_BYTES));
                queuedBytes -= channel.write(first);
                if (first.hasRemaining()) {
                    break;
                } else if (first.position() == first.capacity()) {
                    queue.remove();
                }
            }
            updateInterest();
        } catch (IOException e) {
            stopSending();
        }
    }

    private void updateInterest() {
        int interest = (reading ? SelectionKey.OP_READ : 0) | (queue.isEmpty() ? 0 : SelectionKey.OP_WRITE);
        if (isOpen() && key.interestOps() != interest) {
            key.interestOps(interest);
        }
    }
}
