package dev.wireup.agent.socket;

import dev.wireup.agent.node.LocalRank;
import dev.wireup.agent.node.NodeCore;
import dev.wireup.protocol.Request;
import dev.wireup.tree.io.Acceptor;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.io.UnauthenticatedPeers;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A node's connections: it accepts them, lets each claim one rank, and finds a rank's again. Agent thread only. */
public final class RankConnections implements Acceptor.Handler {
    private static final int SPARE_CONNECTIONS = 64;

    private final EventLoop loop;
    private final RankListener rankListener;
    private final NodeCore core;
    private final Consumer<IOException> onBroken;
    private final Acceptor acceptor;
    private final UnauthenticatedPeers<ClientConnection> unauthenticated;
    private final Map<Integer, LocalRank> unclaimed = new HashMap<>();
    private final Map<Integer, ClientConnection> byRank = new HashMap<>();

    public RankConnections(
            EventLoop loop,
            RankListener rankListener,
            NodeCore core,
            List<LocalRank> ranks,
            Consumer<IOException> onBroken)
            throws IOException {
        this.loop = loop;
        this.rankListener = rankListener;
        this.core = core;
        this.onBroken = onBroken;
        for (LocalRank rank : ranks) {
            unclaimed.put(rank.rank(), rank);
        }
        unauthenticated = new UnauthenticatedPeers<>(loop, ranks.size() + SPARE_CONNECTIONS);
        acceptor = new Acceptor(loop, rankListener.listener(), this);
    }

    /** Serves what an ended rank left in its socket, since its exit can be reported before its last request is read. */
    public void drain(LocalRank rank) {
        if (unclaimed.containsKey(rank.rank())) {
            acceptor.acceptPending();
            for (ClientConnection connection : unauthenticated.connections()) {
                connection.readNow();
            }
        }
        ClientConnection connection = byRank.remove(rank.rank());
        if (connection != null) {
            connection.drain();
        }
        unclaimed.remove(rank.rank());
    }

    public void close() {
        stopListening();
        for (ClientConnection connection : byRank.values()) {
            connection.close();
        }
    }

    @Override
    public void onAccepted(SocketChannel channel) throws IOException {
        rankListener.admit(channel);
        unauthenticated.admit(new ClientConnection(loop, channel, core, this));
    }

    @Override
    public void onBroken(IOException cause) {
        onBroken.accept(cause);
    }

    /** The rank that the request claims, if it claims one that is free. */
    @Nullable
    LocalRank claim(ClientConnection connection, Request request) {
        LocalRank rank = unclaimed.remove(rankListener.claim(request).orElse(-1));
        if (rank != null) {
            forget(connection);
            ClientConnection earlier = byRank.put(rank.rank(), connection);
            if (earlier != null) {
                earlier.close();
            }
            if (unclaimed.isEmpty() && !rankListener.isReachedByPrograms()) {
                // From here on, not even SIGKILL can leave a socket file behind.
                stopListening();
            }
        }
        return rank;
    }

    /** Returns whether the connection is done with. A script's next program may need it, or make its own. */
    boolean onFinalized(LocalRank rank) {
        if (rankListener.isReachedByPrograms()) {
            unclaimed.put(rank.rank(), rank);
        }
        return rankListener.isReachedByPrograms() || !core.isWrapped(rank);
    }

    /** The connection is no longer anonymous: it has a rank, or has closed. */
    void forget(ClientConnection connection) {
        unauthenticated.release(connection);
    }

    private void stopListening() {
        rankListener.close();
        unauthenticated.expelAll();
    }
}
