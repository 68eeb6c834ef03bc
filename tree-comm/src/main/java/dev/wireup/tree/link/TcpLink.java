package dev.wireup.tree.link;

import dev.wireup.tree.Envelope;
import dev.wireup.tree.Frame;
import dev.wireup.tree.Lane;
import dev.wireup.tree.Link;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.io.Connection;
import dev.wireup.tree.io.EventLoop;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A link over TCP. No frame is read or sent until the peer has proved the secret. Agent thread only. */
final class TcpLink implements Link, Closeable {
    private static final long MAX_QUEUED_BYTES = 2L * Frame.MAX_PAYLOAD_BYTES;

    private final EventLoop loop;
    private final Handshake handshake;
    private final Outcome outcome;
    private final Framing framing;

    /** Waits here, behind all else, while the socket is full. */
    private final Deque<Frame> bulk = new ArrayDeque<>();

    private final Connection connection;
    private final Consumer<byte[]> output;
    private @Nullable Receiver receiver;
    private long bulkBytes;
    private boolean ended;

    /** Hears how the handshake went. Exactly one method is called, unless the link is closed first. */
    interface Outcome {
        Receiver onProved(TcpLink link);

        void onRefused(TcpLink link, String reason);
    }

    TcpLink(EventLoop loop, SocketChannel channel, Handshake handshake, FrameBudget budget, Outcome outcome)
            throws IOException {
        framing = new Framing(budget);
        this.loop = loop;
        this.handshake = handshake;
        this.outcome = outcome;
        connection = new Connection(loop, channel, new Reader());
        output = connection::send;
        connection.send(handshake.greeting());
    }

    @Override
    public void send(Frame frame) {
        if (frame.lane() == Lane.BULK && (connection.queuedBytes() > 0 || !bulk.isEmpty())) {
            bulk.add(frame);
            bulkBytes += weight(frame);
        } else {
            Framing.write(frame, output);
        }
        if (connection.queuedBytes() + bulkBytes > MAX_QUEUED_BYTES) {
            connection.close();
            loop.post(() -> end("it left more than the limit of " + (MAX_QUEUED_BYTES >> 20) + " MiB unread"));
        }
    }

    @Override
    public void close() {
        ended = true;
        framing.reset();
        connection.close();
    }

    private static int weight(Frame bulkFrame) {
        Envelope envelope = bulkFrame instanceof Frame.Up up ? up.envelope() : ((Frame.Down) bulkFrame).envelope();
        return Framing.LENGTHS_BYTES + envelope.payload().length;
    }

    private void end(String reason) {
        if (ended) {
            return;
        }
        close();
        if (receiver == null) {
            outcome.onRefused(this, reason);
        } else {
            receiver.onClosed(reason);
        }
    }

    private final class Reader implements Connection.Handler {
        @Override
        public void onBytes(ByteBuffer bytes) {
            try {
                if (receiver == null) {
                    if (!handshake.advance(bytes, output)) {
                        return;
                    }
                    receiver = outcome.onProved(TcpLink.this);
                }
                receiver.onProgress();
                Frame frame;
                while (!ended && (frame = framing.read(bytes)) != null) {
                    receiver.onFrame(frame);
                }
            } catch (MalformedFrame e) {
                end(String.valueOf(e.getMessage()));
            }
        }

        @Override
        public void onDrained() {
            while (!bulk.isEmpty() && connection.queuedBytes() == 0) {
                bulkBytes -= weight(bulk.element());
                Framing.write(bulk.remove(), output);
            }
        }

        @Override
        public void onEnd(String reason) {
            end(reason);
        }
    }
}
