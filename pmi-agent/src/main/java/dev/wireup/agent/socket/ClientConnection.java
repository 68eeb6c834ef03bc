package dev.wireup.agent.socket;

import static java.util.Objects.requireNonNull;

import dev.wireup.agent.node.LocalRank;
import dev.wireup.agent.node.NodeCore;
import dev.wireup.protocol.Call;
import dev.wireup.protocol.FramingException;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import dev.wireup.protocol.RequestDecoder;
import dev.wireup.tree.io.Connection;
import dev.wireup.tree.io.EventLoop;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One client's socket. It moves bytes and keeps replies in order; a client that reads no replies stops being read.
 * Agent thread only.
 */
final class ClientConnection implements Connection.Handler, Closeable {
    private static final int HIGH_WATER_BYTES = 64 << 10;
    private static final int MAX_UNANSWERED = 256;
    private static final int MAX_HELD = 64;
    /** Enough for a full socket buffer, and an end to a child of the rank that keeps writing. */
    private static final int DRAIN_READS = 64;

    private final EventLoop loop;
    private final NodeCore core;
    private final RankConnections connections;
    private final Connection connection;
    private final RequestDecoder decoder = new RequestDecoder();
    private final List<Answer> unanswered = new ArrayList<>();
    /** Requests that wait for an earlier one's reply. Reading goes on past them, to see an abort or the end. */
    private final Queue<Call> held = new ArrayDeque<>();

    private @Nullable LocalRank rank;

    private State state = State.SERVING;

    private enum State {
        SERVING,
        /** The rank has gone, so order no longer matters. */
        DRAINING,
        /** The socket closes when the last reply is out. */
        FINALIZED,
        /** The socket stays open but unread: closing it would make the rank fail noisily, in a second way. */
        MISBEHAVED,
        CLOSED
    }

    ClientConnection(EventLoop loop, SocketChannel channel, NodeCore core, RankConnections connections)
            throws IOException {
        this.loop = loop;
        this.core = core;
        this.connections = connections;
        connection = new Connection(loop, channel, this);
    }

    @Override
    public void onBytes(ByteBuffer bytes) {
        decoder.append(bytes);
        serveRequests();
    }

    @Override
    public void onDrained() {
        serveRequests();
    }

    @Override
    public void onEnd(String reason) {
        drain();
        if (rank != null) {
            core.onHangUp(rank);
        }
    }

    void readNow() {
        connection.readNow();
    }

    void drain() {
        if (state == State.SERVING) {
            state = State.DRAINING;
            connection.stopSending();
            serveRequests();
        }
        int reads = 0;
        while (state == State.DRAINING && reads < DRAIN_READS && connection.readNow()) {
            reads++;
        }
        close();
    }

    /** Whoever still waits gets an error, and then the end of the stream. */
    @Override
    public void close() {
        state = State.CLOSED;
        for (Answer answer : List.copyOf(unanswered)) {
            answer.accept(new Reply.Refused("step_ended"));
        }
        connection.close();
        connections.forget(this);
    }

    private void serveRequests() {
        try {
            for (Call call = nextCall(); call != null; call = nextCall()) {
                serve(call);
            }
        } catch (FramingException e) {
            reportMisbehaviour(String.valueOf(e.getMessage()));
        }
        connection.setReading(canServe() && held.size() < MAX_HELD);
        if (state == State.FINALIZED && unanswered.isEmpty() && connection.queuedBytes() == 0) {
            close();
        }
    }

    private @Nullable Call nextCall() throws FramingException {
        if (!canServe()) {
            return null;
        } else if (state == State.DRAINING
                || unanswered.isEmpty()
                || unanswered.get(unanswered.size() - 1).call.mayBeOvertaken()) {
            return held.isEmpty() ? decoder.next() : held.remove();
        }
        Call call;
        while (held.size() < MAX_HELD && (call = decoder.next()) != null) {
            // An abort may come from a watchdog thread while the rank waits in a fence.
            if (call.request() instanceof Request.Abort) {
                return call;
            }
            held.add(call);
        }
        return null;
    }

    private boolean canServe() {
        return (state == State.SERVING || state == State.DRAINING) && connection.queuedBytes() < HIGH_WATER_BYTES;
    }

    private void serve(Call call) {
        Request request = call.request();
        LocalRank sender = rank == null ? identify(call) : rank;
        if (sender == null) {
            return;
        }
        if (unanswered.size() == MAX_UNANSWERED && state == State.SERVING && !(request instanceof Request.Abort)) {
            reportMisbehaviour("exceeded the limit of " + MAX_UNANSWERED + " unanswered PMI requests");
            return;
        }
        var answer = new Answer(call);
        core.onRequest(sender, request, answer);
        if (!answer.given && state == State.SERVING && !(request instanceof Request.Abort)) {
            unanswered.add(answer);
        }
    }

    /** Deals with a request that comes before the connection has a rank, and returns the rank if more is to do. */
    private @Nullable LocalRank identify(Call call) {
        if (call.request() instanceof Request.Init init) {
            // Over PMI_PORT, PMI-2 says who it is only afterwards.
            connection.send(call.encode(init.negotiate()));
            return null;
        }
        rank = connections.claim(this, call.request());
        if (rank == null) {
            connection.send(call.encode(new Reply.Refused("no_such_rank")));
            close();
        }
        return call.request() instanceof Request.Attach ? null : rank;
    }

    private void reportMisbehaviour(String what) {
        if (rank == null) {
            close();
        } else {
            state = State.MISBEHAVED;
            core.onMisbehaved(rank, what);
        }
    }

    private final class Answer implements Consumer<Reply> {
        private final Call call;
        private boolean given;

        Answer(Call call) {
            this.call = call;
        }

        @Override
        public void accept(Reply reply) {
            if (given) {
                return;
            }
            given = true;
            connection.send(call.encode(reply));
            if (call.request() == Request.Simple.FINALIZE
                    && reply == Reply.Simple.DONE
                    && connections.onFinalized(requireNonNull(rank))) {
                state = State.FINALIZED;
            } else if (unanswered.remove(this) && (!held.isEmpty() || state == State.FINALIZED)) {
                // Not from here: the core is in the middle of something.
                loop.post(ClientConnection.this::serveRequests);
            }
        }
    }
}
