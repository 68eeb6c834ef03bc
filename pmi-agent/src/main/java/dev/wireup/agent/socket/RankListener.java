package dev.wireup.agent.socket;

import dev.wireup.protocol.Request;
import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.OptionalInt;

/** A listening socket for ranks, and the rule by which a connection to it claims one. */
public interface RankListener {
    ServerSocketChannel listener();

    /** Throws if a new connection may not speak at all. */
    default void admit(SocketChannel channel) throws IOException {}

    /** The rank that this request claims, if it is a claim that this listener honours. */
    OptionalInt claim(Request request);

    /** Whether each of a rank's MPI programs connects for itself. Otherwise they share the rank's one connection. */
    default boolean isReachedByPrograms() {
        return false;
    }

    /** Closes the listener and removes its files. Harmless twice, and from any thread. */
    void close();
}
