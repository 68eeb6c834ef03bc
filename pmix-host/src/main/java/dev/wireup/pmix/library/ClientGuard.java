package dev.wireup.pmix.library;

import static dev.wireup.pmix.library.Structs.MEMORY;

import com.kenai.jffi.Library;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/**
 * Keeps other users' connections from libpmix, which believes the user that a client states. Its hook for a host that
 * wants to accept connections itself has not been called since version 4, so its own calls of accept are sent here.
 * A preloaded library could do the same, but an embedder has only our jars.
 */
final class ClientGuard {
    private static final int AF_UNIX = 1;
    private static final int SOCK_STREAM = 1;

    private ClientGuard() {}

    /** Before the server starts. It throws rather than leave a libpmix unguarded. */
    static void install(Library libpmix) throws IOException {
        Map<Long, String> slots = new Imports(libpmix.getSymbolAddress("PMIx_server_init")).startingWith("accept");
        slots.values().retainAll(List.of("accept", "accept4"));
        if (slots.isEmpty()) {
            throw new IOException("other users cannot be kept from this libpmix, since it does not call accept");
        }
        var owners = new SocketOwner();
        for (Map.Entry<Long, String> slot : slots.entrySet()) {
            Imports.redirect(slot.getKey(), Native.closure(a -> {
                int connection = Native.callLibc(slot.getValue(), a[0], a[1], a[2], a[3]);
                return connection >= 0 && owners.isStranger(connection) ? emptied(connection) : connection;
            }));
        }
    }

    /** An error would stop libpmix listening, so it gets a connection whose peer has gone without a word. */
    private static int emptied(int connection) {
        Native.callLibc("close", connection);
        try (var arena = new Arena()) {
            long ends = arena.allocate(2L * Integer.BYTES);
            if (Native.callLibc("socketpair", AF_UNIX, SOCK_STREAM, 0, ends) < 0) {
                return -1;
            }
            Native.callLibc("close", MEMORY.getInt(ends + Integer.BYTES));
            return MEMORY.getInt(ends);
        }
    }
}
