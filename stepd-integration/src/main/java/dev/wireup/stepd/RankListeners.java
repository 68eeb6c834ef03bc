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
import java.nio.file.Path;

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
                    Acceptor.bind(UnixDomainSocketAddress.of(socket)), () -> Leftovers.removeFolder(folder));
        } catch (IOException e) {
            Leftovers.removeFolder(folder);
            throw e;
        }
    }
}
