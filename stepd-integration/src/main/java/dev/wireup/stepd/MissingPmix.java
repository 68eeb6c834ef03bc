package dev.wireup.stepd;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.agent.NodeAgent;
import dev.wireup.agent.node.LocalRank;
import dev.wireup.agent.socket.PortRankListener;
import dev.wireup.stepd.program.OpenMpiVariables;
import dev.wireup.stepd.program.ProcFiles;
import dev.wireup.tree.io.Acceptor;
import dev.wireup.tree.io.Connection;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.io.UnauthenticatedPeers;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Listens where a PMIx server would, for a step that has none. A client that finds no server runs as a world of one and
 * succeeds; one that comes here waits, and fails the step with the reason. Agent thread only, once it is open.
 */
final class MissingPmix implements Acceptor.Handler {
    /** A client tries the newest that it knows first. */
    private static final List<String> ADDRESS_VARIABLES =
            List.of("PMIX_SERVER_URI41", "PMIX_SERVER_URI3", "PMIX_SERVER_URI2");

    /** A client that was given no namespace makes one up, of its host and its pid. Slurm's tasks may have ours. */
    private static final Pattern OWN_NAMESPACE =
            Pattern.compile("(?:singleton\\.[^\0]*\\.(\\d{1,9})|wireup-\\p{XDigit}{16})\0");

    private static final int MAX_GREETING_BYTES = 4096;

    private final PortRankListener port = new PortRankListener(List.of());
    private final EventLoop loop;
    private final NodeAgent agent;
    private final List<LocalRank> ranks;
    private final String host;
    private final String reason;
    private final UnauthenticatedPeers<Client> clients;

    /** The reason continues "needs PMIx, and ...". */
    MissingPmix(EventLoop loop, NodeAgent agent, List<LocalRank> ranks, String host, String reason) throws IOException {
        this.loop = loop;
        this.agent = agent;
        this.ranks = ranks;
        this.host = host;
        this.reason = reason;
        clients = new UnauthenticatedPeers<>(loop, 2 * ranks.size());
        loop.post(() -> {
            try {
                new Acceptor(loop, port.listener(), this);
            } catch (IOException e) {
                onBroken(e);
            }
        });
    }

    Map<String, String> variables() {
        var variables = new HashMap<>(OpenMpiVariables.NO_GUESSING);
        ADDRESS_VARIABLES.forEach(name -> variables.put(name, "wireup.0;tcp4://" + port.address()));
        return variables;
    }

    /** From any thread. */
    void close() {
        loop.post(clients::expelAll);
        port.close();
    }

    @Override
    public void onAccepted(SocketChannel channel) throws IOException {
        port.admit(channel);
        clients.admit(new Client(channel));
    }

    @Override
    public void onBroken(IOException cause) {
        if (!(cause instanceof ClosedChannelException)) {
            agent.report(host + " cannot accept a rank's connection: " + cause.getMessage());
        }
    }

    private final class Client implements Connection.Handler, Closeable {
        private final Connection connection;
        private final StringBuilder greeting = new StringBuilder();

        Client(SocketChannel channel) throws IOException {
            connection = new Connection(loop, channel, this);
        }

        @Override
        public void onBytes(ByteBuffer bytes) {
            Matcher name = OWN_NAMESPACE.matcher(greeting.append(ISO_8859_1.decode(bytes)));
            if (name.find()) {
                connection.setReading(false);
                onClient(name.group(1) == null ? -1 : Long.parseLong(name.group(1)));
            } else if (greeting.length() > MAX_GREETING_BYTES) {
                close();
            }
        }

        @Override
        public void onEnd(String why) {
            clients.release(this);
        }

        @Override
        public void close() {
            connection.close();
        }

        /** The pid means nothing here if the rank runs in a container of its own. */
        private void onClient(long pid) {
            Optional<LocalRank> owner = ranks.stream()
                    .filter(rank -> ProcFiles.withDescendants(rank.pid()).contains(pid))
                    .findAny();
            if (owner.isEmpty()) {
                agent.report("a rank on " + host + " needs PMIx, and " + reason);
            } else if (owner.get().isInitialised()) {
                // The rank has joined over PMI. This is some other program that it runs, and may well run alone.
                close();
            } else {
                agent.core().onMisbehaved(owner.get(), "needs PMIx, and " + reason);
            }
        }
    }
}
