package dev.wireup.stepd;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.agent.socket.PortRankListener;
import dev.wireup.agent.socket.RankListener;
import dev.wireup.agent.socket.UnixRankListener;
import dev.wireup.stepd.files.Leftovers;
import dev.wireup.tree.io.Acceptor;
import dev.wireup.tree.link.Entropy;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.slf4j.LoggerFactory;

/** Opens the socket through which a node's tasks reach its agent. */
final class RankListeners {
    /** {@code sun_path} holds 108 bytes, and our own names take 30. */
    private static final int MAX_PARENT_BYTES = 72;

    private RankListeners() {}

    static RankListener open(NodeSpec spec) throws IOException {
        ServerSocketChannel supplied = spec.listener();
        if (supplied != null) {
            return new UnixRankListener(supplied, () -> {});
        }
        return spec.usesPmiPort() ? new PortRankListener(spec.ranks()) : inPrivateFolder();
    }

    private static RankListener inPrivateFolder() throws IOException {
        String parent = System.getProperty("java.io.tmpdir");
        if (parent.getBytes(UTF_8).length > MAX_PARENT_BYTES) {
            parent = "/tmp";
        }
        Path folder = Leftovers.makePrivate(Path.of(parent, "wireup-" + Entropy.hex(8)));
        Path socket = folder.resolve("pmi");
        try {
            return new UnixRankListener(
                    Acceptor.bind(UnixDomainSocketAddress.of(socket)), () -> remove(socket, folder));
        } catch (IOException e) {
            remove(socket, folder);
            throw e;
        }
    }

    private static void remove(Path socket, Path folder) {
        try {
            Files.deleteIfExists(socket);
            Files.deleteIfExists(folder);
        } catch (IOException e) {
            LoggerFactory.getLogger(RankListeners.class).warn("Cannot remove {}", folder, e);
        }
    }
}
