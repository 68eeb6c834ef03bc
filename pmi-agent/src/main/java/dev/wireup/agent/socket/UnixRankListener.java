package dev.wireup.agent.socket;

import dev.wireup.protocol.Request;
import dev.wireup.tree.io.Closeables;
import java.nio.channels.ServerSocketChannel;
import java.util.OptionalInt;

/**
 * A Unix socket that only the embedder can reach. The embedder names the rank in each connection's first line.
 *
 * @param cleanUp removes whatever files the socket has
 */
public record UnixRankListener(ServerSocketChannel listener, Runnable cleanUp) implements RankListener {

    @Override
    public OptionalInt claim(Request request) {
        return request instanceof Request.Attach attach ? OptionalInt.of(attach.rank()) : OptionalInt.empty();
    }

    @Override
    public void close() {
        Closeables.closeQuietly(listener);
        cleanUp.run();
    }
}
