package dev.wireup.tree.link;

import dev.wireup.tree.Frame;
import dev.wireup.tree.Link;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.io.Connection;
import dev.wireup.tree.io.EventLoop;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** A link over TCP. No frame is read or sent until the peer has proved the secret. Agent thread only. */
public final class TcpLink implements Link, Closeable {
    private static final long MAX_QUEUED_BYTES = 2L * Frame.MAX_PAYLOAD_BYTES;

    private final EventLoop loop;
    private final Handshake handshake;
    private final Outcome outcome;
    private final FrameCodec decoder = new FrameCodec();
    private final Connection connection;
    private @Nullable Receiver receiver;
    private boolean ended;

    /** Hears how the handshake went. Exactly one method is called, unless the link is closed first. */
    public interface Outcome {
        Receiver onProved(TcpLink link);

        void onRefused(TcpLink link, String reason);
    }

    TcpLink(EventLoop loop, SocketChannel channel, Handshake handshake, Outcome outcome) throws IOException {
        this.loop = loop;
        this.handshake = handshake;
        this.outcome = outcome;
        connection = new Connection(loop, channel, new Reader());
        connection.send(handshake.greeting());
    }

    /** Starts the handshake on a socket that this node has connected to its parent. */
    public static TcpLink dialled(EventLoop loop, SocketChannel channel, byte[] secret, Outcome outcome)
            throws IOException {
        return new TcpLink(loop, channel, new Handshake(secret, true), outcome);
    }

    @Override
    public void send(Frame frame) {
        connection.send(FrameCodec.encode(frame));
        if (connection.queuedBytes() > MAX_QUEUED_BYTES) {
            connection.close();
            loop.post(() -> end("it left more than the limit of " + (MAX_QUEUED_BYTES >> 20) + " MiB unread"));
        }
    }

    @Override
    public void close() {
        ended = true;
        connection.close();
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
                    if (!handshake.advance(bytes, connection::send)) {
                        return;
                    }
                    receiver = outcome.onProved(TcpLink.this);
                }
                Frame frame;
                while (!ended && (frame = decoder.decode(bytes)) != null) {
                    receiver.onFrame(frame);
                }
            } catch (MalformedFrame e) {
                end(String.valueOf(e.getMessage()));
            }
        }

        @Override
        public void onDrained() {}

        @Override
        public void onEnd(String reason) {
            end(reason);
        }
    }
}
