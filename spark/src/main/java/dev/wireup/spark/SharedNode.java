package dev.wireup.spark;

import static java.util.Objects.requireNonNull;

import dev.wireup.stepd.ExitStatus;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.NodeStep;
import dev.wireup.stepd.StepFailure;
import dev.wireup.stepd.files.Leftovers;
import dev.wireup.tree.io.Closeables;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.LoggerFactory;

/**
 * A node of the step, which calls the hooks for all the tasks of one {@link TaskLocation}. They may be in other
 * executors, so each has a {@link NodeLink} to a socket in a private folder, and a thread here.
 *
 * <p>A task sends its local rank and its environment, and gets its rank's environment. Then it sends the rank's pid,
 * and at last its exit status. When the step fails, the node ends its side of every link.
 */
final class SharedNode {
    /** For a task that is gone, or never started its rank. */
    private static final ExitStatus LOST = ExitStatus.signalled(9);

    private final CompletableFuture<StepFailure> failure = new CompletableFuture<>();
    private final List<TaskSocket> connections = new CopyOnWriteArrayList<>();
    private final NodeStep node;
    private final Path socket;
    private final ServerSocketChannel listener;

    /** Returns once the root has accepted the node. Its owner removes the step's files if this fails. */
    SharedNode(MpiPlugin plugin, String ticket, NodeSpec spec, int tasks) throws IOException {
        socket = Leftovers.makeFolderFor(ticket).resolve("tasks");
        listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            listener.bind(UnixDomainSocketAddress.of(socket), tasks);
            node = plugin.stepdPrefork(ticket, spec, failure::complete);
        } catch (IOException | RuntimeException e) {
            listener.close();
            throw e;
        }
        Threads.start("node", () -> accept(tasks));
    }

    Path socket() {
        return socket;
    }

    Optional<StepFailure> failure() {
        return Optional.ofNullable(failure.getNow(null));
    }

    void close() {
        Closeables.closeQuietly(listener);
        connections.forEach(TaskSocket::close);
        node.close();
        Leftovers.removeFolder(requireNonNull(socket.getParent()));
    }

    private void accept(int tasks) {
        try (listener) {
            while (connections.size() < tasks) {
                var connection = new TaskSocket(listener.accept());
                connections.add(connection);
                Threads.start("node", () -> serve(connection));
            }
        } catch (IOException e) {
            // Closing the listener resets the links that wait in it, and their ranks are never reported.
            if (!(e instanceof ClosedChannelException)) {
                LoggerFactory.getLogger(MpiStage.class).error("The node cannot accept its tasks", e);
                close();
            }
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The action cannot fail.
    private void serve(TaskSocket connection) {
        int local = -1;
        ExitStatus status = LOST;
        try (connection) {
            local = connection.receiveNumber();
            Map<String, String> environment = connection.receiveEnvironment();
            if (node.ready().toCompletableFuture().join()) {
                node.stepdTask(local).applyTo(environment);
                connection.sendEnvironment(environment);
                failure.thenRun(connection::endOutput);
                node.taskStarted(local, connection.receiveNumber());
                status = ExitStatus.exited(connection.receiveNumber());
            }
        } catch (IOException e) {
            LoggerFactory.getLogger(MpiStage.class).debug("Lost the task of local rank {}", local, e);
        }
        if (local >= 0) {
            node.taskExited(local, status);
        }
    }
}
