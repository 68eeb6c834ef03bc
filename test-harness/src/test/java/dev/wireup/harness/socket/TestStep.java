package dev.wireup.harness.socket;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.agent.Ticket;
import dev.wireup.stepd.ClientStep;
import dev.wireup.stepd.ExitStatus;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.NodeStep;
import dev.wireup.stepd.StepFailure;
import dev.wireup.stepd.StepSpec;
import dev.wireup.stepd.TaskSetup;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** A step started through the public hooks, with a listener of the test's own on each node. */
final class TestStep implements AutoCloseable {
    private final Path folder;
    private final MpiPlugin plugin = new MpiPlugin();
    private final CompletableFuture<StepFailure> failure = new CompletableFuture<>();
    private final ClientStep client;
    private final Map<Integer, NodeStep> nodeOfRank = new HashMap<>();
    private final Map<Integer, Integer> localRanks = new HashMap<>();
    private final Map<Integer, Path> listenerOfRank = new HashMap<>();
    private final List<AutoCloseable> opened = new ArrayList<>();

    TestStep(Path folder, int size) throws IOException {
        this.folder = folder;
        client = plugin.clientPrelaunch(StepSpec.ofSize(size), failure::complete);
    }

    static TestStep onOneNode(Path folder, int size) throws IOException {
        var step = new TestStep(folder, size);
        step.join(step.plugin, "alpha", IntStream.range(0, size).boxed().toList());
        return step;
    }

    /** Another plugin knows nothing of the root, so this node takes the road that another process would: TCP. */
    NodeStep joinRemotely(String name, Integer... ranks) throws IOException {
        return join(new MpiPlugin(), name, List.of(ranks));
    }

    private NodeStep join(MpiPlugin embedder, String name, List<Integer> ranks) throws IOException {
        Path socket = Files.createTempDirectory(folder, "").resolve("s");
        var listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket));
        NodeStep node =
                embedder.stepdPrefork(client.ticket(), NodeSpec.of(name, ranks).withListener(listener), cause -> {});
        opened.add(node);
        for (int rank : ranks) {
            nodeOfRank.put(rank, node);
            localRanks.put(rank, ranks.indexOf(rank));
            listenerOfRank.put(rank, socket);
        }
        return node;
    }

    WireClient connectUnnamed(int besideRank) throws IOException {
        WireClient connection = WireClient.connect(listenerOfRank.get(besideRank));
        opened.add(connection);
        return connection;
    }

    WireClient connect(int rank) throws IOException {
        WireClient connection = connectUnnamed(rank);
        connection.write(new String(task(rank).preamble(), ISO_8859_1));
        return connection;
    }

    TaskSetup task(int rank) {
        return nodeOfRank.get(rank).stepdTask(localRanks.get(rank));
    }

    String kvsName() {
        return Ticket.parse(client.ticket()).step().name();
    }

    void exit(int rank, int code) {
        nodeOfRank.get(rank).taskExited(localRanks.get(rank), ExitStatus.exited(code));
    }

    ClientStep client() {
        return client;
    }

    StepFailure awaitFailure() throws Exception {
        return failure.get(30, TimeUnit.SECONDS);
    }

    boolean hasFailed() {
        return failure.isDone();
    }

    @Override
    public void close() throws Exception {
        client.close();
        for (AutoCloseable each : opened) {
            each.close();
        }
    }
}
