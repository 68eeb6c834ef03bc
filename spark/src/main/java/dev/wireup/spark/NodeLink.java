package dev.wireup.spark;

import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.spark.TaskContext;

/**
 * A task's link to its {@link SharedNode}. Losing it is no error here: the node then fails the step, or has gone with
 * a task that Spark will blame.
 */
final class NodeLink {
    private static final long KILL_SECONDS = 30;

    private final TaskSocket connection;
    private final int localRank;
    private volatile boolean lost;

    private NodeLink(TaskSocket connection, int localRank) {
        this.connection = connection;
        this.localRank = localRank;
    }

    /** The node's task may have failed already. Spark must hear its error first, and then kills this task. */
    static NodeLink connect(Path socket, int localRank, TaskContext task) throws IOException {
        try {
            return new NodeLink(new TaskSocket(SocketChannel.open(UnixDomainSocketAddress.of(socket))), localRank);
        } catch (IOException e) {
            throw Threads.await(
                    task, new CompletableFuture<IOException>().completeOnTimeout(e, KILL_SECONDS, TimeUnit.SECONDS));
        }
    }

    /** Waits until the rank may start, and gives it its variables. Returns false if the step has failed instead. */
    boolean prepare(Map<String, String> environment) {
        try {
            connection.sendNumber(localRank);
            connection.sendEnvironment(environment);
            Map<String, String> wanted = connection.receiveEnvironment();
            // A variable that is left alone keeps bytes that the executor's locale cannot read.
            environment.keySet().retainAll(wanted.keySet());
            wanted.entrySet().removeIf(entry -> entry.getValue().equals(environment.get(entry.getKey())));
            environment.putAll(wanted);
        } catch (IOException e) {
            return false;
        }
        Threads.start("link", this::awaitLoss);
        return true;
    }

    /** Whether the rank must be killed. */
    boolean isLost() {
        return lost;
    }

    void started(long pid) {
        send(Math.toIntExact(pid));
    }

    void exited(int status) {
        send(status);
    }

    void close() {
        connection.close();
    }

    private void send(int number) {
        try {
            connection.sendNumber(number);
        } catch (IOException e) {
            lost = true;
        }
    }

    private void awaitLoss() {
        try {
            connection.receiveNumber();
        } catch (IOException expected) {
            lost = true;
        }
    }
}
