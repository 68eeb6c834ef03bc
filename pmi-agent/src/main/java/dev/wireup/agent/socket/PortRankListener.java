package dev.wireup.agent.socket;

import static java.util.Objects.requireNonNull;

import dev.wireup.protocol.Request;
import dev.wireup.tree.io.Acceptor;
import dev.wireup.tree.io.Closeables;
import dev.wireup.tree.link.Entropy;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/**
 * {@code PMI_PORT}: a loopback TCP socket that the ranks connect to themselves. Any local user can reach it, so a claim
 * needs both a socket that our own user owns and the rank's random {@code PMI_ID}.
 */
public final class PortRankListener implements RankListener {
    private final ServerSocketChannel listener;
    private final String address;
    private final String user = LoopbackPeer.ownUser();
    private final Map<Integer, Integer> rankById = new HashMap<>();
    private final Map<Integer, Integer> idByRank = new HashMap<>();

    public PortRankListener(List<Integer> ranks) throws IOException {
        for (int rank : ranks) {
            int id;
            do {
                id = ByteBuffer.wrap(Entropy.bytes(Integer.BYTES)).getInt() & Integer.MAX_VALUE;
            } while (rankById.putIfAbsent(id, rank) != null);
            idByRank.put(rank, id);
        }
        // The clients speak IPv4 only, and a number needs no name service.
        InetAddress loopback = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
        listener = Acceptor.bind(new InetSocketAddress(loopback, 0));
        address = loopback.getHostAddress() + ":" + ((InetSocketAddress) listener.getLocalAddress()).getPort();
    }

    /** The value of {@code PMI_PORT}. */
    public String address() {
        return address;
    }

    /** The value of {@code PMI_ID}. */
    public int idOf(int rank) {
        return requireNonNull(idByRank.get(rank));
    }

    @Override
    public ServerSocketChannel listener() {
        return listener;
    }

    @Override
    public void admit(SocketChannel channel) throws IOException {
        if (!LoopbackPeer.belongsTo(user, channel)) {
            throw new IOException("it belongs to another user");
        }
    }

    @Override
    public OptionalInt claim(Request request) {
        List<Integer> offered = List.of();
        if (request instanceof Request.InitAck initAck) {
            offered = List.of(initAck.id());
        } else if (request instanceof Request.FullInit fullInit) {
            offered = fullInit.ids();
        }
        return offered.stream()
                .filter(rankById::containsKey)
                .mapToInt(id -> requireNonNull(rankById.get(id)))
                .findFirst();
    }

    @Override
    public boolean isReachedByPrograms() {
        return true;
    }

    @Override
    public void close() {
        Closeables.closeQuietly(listener);
    }
}
