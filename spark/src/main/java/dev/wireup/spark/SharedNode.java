package dev.wireup.spark;

import static java.util.Objects.requireNonNull;

import dev.wireup.stepd.ExitStatus;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.NodeStep;
import dev.wireup.stepd.files.Leftovers;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.job.NodeSupervisor;
import dev.wireup.supervisor.spec.JobSettings;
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
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.LoggerFactory;

/**
 * A node of the step, which calls the hooks for all the tasks of one {@link TaskLocation}. They may be in other
 * executors, so each has a {@link NodeLink} to a socket in a private folder, and a thread here.
 *
 * <p>A task sends its local rank and its environment, and gets its rank's environment. Then it sends the rank's pid,
 * and at last its exit status. They all share one space of pids, so the node can signal their ranks.
 */
final class SharedNode {
    /** For a task that is gone, or never started its rank. */
    private static final ExitStatus LOST = ExitStatus.signalled(9);

    private final NodeSupervisor supervisor;
    private final List<TaskSocket> connections = new CopyOnWriteArrayList<>();
    private final NodeStep node;
    private final Path socket;
    private final ServerSocketChannel listener;

    /** Returns once the root has accepted the node. Its owner removes the step's files if this fails. */
    SharedNode(String ticket, TaskLocation.Node ours, NodeSupervisor.Command command, JobSettings settings)
            throws IOException {
        int tasks = ours.ranks().size();
        supervisor = new NodeSupervisor(settings);
        socket = Leftovers.makeFolderFor(ticket).resolve("tasks");
        listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            listener.bind(UnixDomainSocketAddress.of(socket), tasks);
            // ProcessBuilder cannot pass a descriptor.
            NodeSpec spec = NodeSpec.of(ours.name(), ours.ranks()).withPmiPort();
            node = supervisor.join(ticket, spec, command);
        } catch (IOException | RuntimeException e) {
            listener.close();
            throw e;
        }
        Threads.start("node", () -> accept(tasks));
    }

    Path socket() {
        return socket;
    }

    Optional<Cause> failure() {
        return supervisor.failure();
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

    private void serve(TaskSocket connection) {
        int local = -1;
        ExitStatus status = LOST;
        try (connection) {
            local = connection.receiveNumber();
            Map<String, String> environment = connection.receiveEnvironment();
            if (node.ready().toCompletableFuture().join()) {
                node.stepdTask(local).applyTo(environment);
                connection.sendEnvironment(environment);
                int pid = connection.receiveNumber();
                supervisor.onStarted(local, pid);
                node.taskStarted(local, pid);
                status = ExitStatus.exited(connection.receiveNumber());
            }
        } catch (IOException e) {
            LoggerFactory.getLogger(MpiStage.class).debug("Lost the task of local rank {}", local, e);
        }
        if (local >= 0) {
            supervisor.onExited(local, () -> false);
            node.taskExited(local, status);
        }
    }
}
