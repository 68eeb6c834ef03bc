package dev.wireup.agent.socket;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds who owns the other end of an IPv4 loopback connection. TCP has no credentials, but the kernel lists them. */
final class LoopbackPeer {
    private static final String ESTABLISHED = "01";
    private static final int ATTEMPTS = 3;

    private LoopbackPeer() {}

    /** Our effective uid. */
    static String ownUser() throws IOException {
        return Files.readString(Path.of("/proc/self/status"), ISO_8859_1)
                .split("\nUid:\t", 2)[1]
                .split("\t", 3)[1];
    }

    static boolean belongsTo(String user, SocketChannel channel) throws IOException {
        String peer = spell((InetSocketAddress) channel.getRemoteAddress());
        String ours = spell((InetSocketAddress) channel.getLocalAddress());
        // An IPv6 socket can reach us too, under a mapped address.
        String mapped = "0000000000000000" + word(new byte[] {0, 0, -1, -1});
        // The kernel can skip a row when the table changes between two reads.
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            Optional<String> owner = owner("tcp", peer + " " + ours);
            if (owner.isEmpty()) {
                owner = owner("tcp6", mapped + peer + " " + mapped + ours);
            }
            if (owner.isPresent()) {
                return owner.get().equals(user);
            }
        }
        return false;
    }

    private static Optional<String> owner(String table, String endpoints) throws IOException {
        // A closed socket is listed as root's, whoever made it.
        String wanted = ": " + endpoints + " " + ESTABLISHED + " ";
        try (Stream<String> rows = Files.lines(Path.of("/proc/self/net", table), ISO_8859_1)) {
            return rows.filter(row -> row.contains(wanted))
                    .findFirst()
                    .map(row -> row.strip().split(" +", -1)[7]);
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
    }

    private static String spell(InetSocketAddress address) {
        return word(address.getAddress().getAddress()) + String.format(":%04X", address.getPort());
    }

    private static String word(byte[] bytes) {
        return String.format(
                "%08X", ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder()).getInt());
    }
}
