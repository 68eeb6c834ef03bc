package dev.wireup.tree.link;

import static java.util.Objects.requireNonNull;

import dev.wireup.tree.Frame;
import dev.wireup.tree.Link;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.io.Connection;
import dev.wireup.tree.io.EventLoop;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A link over TCP. No frame is read or sent until the peer has proved the secret, and none is read from a record that
 * has not been checked. Agent thread only.
 */
final class TcpLink implements Link, Closeable {
    private static final long MAX_QUEUED_BYTES = 2L * Frame.MAX_PAYLOAD_BYTES;
    private static final String TAMPERED = " was changed, repeated, left out or reordered on the way";

    /** For the peer to read that its record was bad, and close. */
    private static final Duration NOTICE_PATIENCE = Duration.ofSeconds(2);

    private final EventLoop loop;
    private final Handshake handshake;
    private final Outcome outcome;
    private final Framing framing;
    private final Connection connection;
    // These three come with the peer's proof.
    private @Nullable Records records;
    private @Nullable Outbox outbox;
    private @Nullable Receiver receiver;
    private boolean overflowed;
    private boolean sawBadRecord;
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
        connection.send(handshake.greeting());
    }

    @Override
    public void send(Frame frame) {
        if (ended || overflowed || sawBadRecord) {
            return;
        }
        requireNonNull(outbox).send(frame);
        if (outbox.queuedBytes() > MAX_QUEUED_BYTES) {
            overflowed = true;
            connection.close();
            loop.post(() -> end("it left more than the limit of " + (MAX_QUEUED_BYTES >> 20) + " MiB unread"));
        }
    }

    @Override
    public void close() {
        ended = true;
        framing.reset();
        connection.close();
        if (outbox != null) {
            outbox.clear();
        }
    }

    private void end(String reason) {
        if (ended) {
            return;
        }
        close();
        if (receiver == null) {
            outcome.onRefused(this, reason);
        } else if (sawBadRecord) {
            receiver.onTampered("what it sent" + TAMPERED);
        } else {
            receiver.onClosed(reason);
        }
    }

    private final class Reader implements Connection.Handler, Records.Reader {
        @Override
        public void onBytes(ByteBuffer bytes) {
            try {
                if (sawBadRecord || (receiver == null && !prove(bytes))) {
                    return;
                } else if (records == null) {
                    onText(bytes);
                    return;
                }
                Records.State state = records.read(bytes, this);
                if (state == Records.State.BAD_RECORD && !ended) {
                    onBadRecord();
                } else if (state == Records.State.BAD_RECORD_AT_PEER && !ended) {
                    close();
                    requireNonNull(receiver).onTampered("what was sent to it" + TAMPERED);
                }
            } catch (MalformedFrame e) {
                end(String.valueOf(e.getMessage()));
            }
        }

        @Override
        public boolean onText(ByteBuffer text) {
            requireNonNull(receiver).onProgress();
            Frame frame;
            while (!ended && (frame = framing.read(text)) != null) {
                receiver.onFrame(frame);
            }
            return !ended;
        }

        @Override
        public void onDrained() {
            if (outbox != null) {
                outbox.flush();
            }
        }

        @Override
        public void onEnd(String reason) {
            end(records != null && records.isInRecord() ? reason + " in the middle of a message" : reason);
        }

        private boolean prove(ByteBuffer bytes) {
            if (!handshake.advance(bytes, connection::send)) {
                return false;
            }
            records = handshake.records();
            outbox = new Outbox(connection, records);
            connection.readInBulk();
            receiver = outcome.onProved(TcpLink.this);
            return true;
        }

        /**
         * The peer may be the only end that can tell the user. Closing now would lose the notice whenever the link is
         * busy, and so would a process that ends as soon as its receiver is told.
         */
        private void onBadRecord() {
            sawBadRecord = true;
            requireNonNull(outbox).tellOfBadRecord();
            loop.schedule(NOTICE_PATIENCE, () -> end(""));
        }
    }
}
