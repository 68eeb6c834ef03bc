package dev.wireup.node.process;

import dev.wireup.pmix.library.ChildServer;
import dev.wireup.pmix.message.PmixMessage;
import dev.wireup.pmix.message.Proc;
import dev.wireup.pmix.message.Status;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.files.Leftovers;
import dev.wireup.tree.link.Entropy;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The libpmix servers of a pool's JVM. A server serves one job at a time, so that its crash or hang costs no other. One
 * whose job went well is kept for the next, which then waits for no JVM. Any thread may call it.
 */
public final class PmixServers {
    private static final int MOST_IDLE = 8;
    /** libpmix does not free all that a job has left in it. */
    private static final int MOST_JOBS = 500;
    /** A reset takes a millisecond or two, and a new server a few hundred. */
    private static final Duration RESET_PATIENCE = Duration.ofMillis(250);
    /** No job's question has it. */
    private static final int RESET_ID = -1;

    private final Deque<Server> idle = new ArrayDeque<>();
    private final Set<Server> all = new HashSet<>();

    /** A server with the folder for its files. */
    public static final class Server {
        private final ChildServer child = new ChildServer();
        private final Path folder;
        private final Object settings;
        private CompletableFuture<Boolean> wasReset = new CompletableFuture<>();
        private int jobs;

        private Server(Path folder, Object settings) throws IOException {
            this.folder = folder;
            this.settings = settings;
        }

        public ChildServer child() {
            return child;
        }

        /** As a byte string. */
        public String folder() {
            return ByteStrings.ofText(folder.toString());
        }
    }

    /** libpmix is set up once, so a server is used again only for equal {@code settings}. */
    public Server take(Object settings, String parentFolder) throws IOException {
        for (Server server = claim(settings); server != null; server = claim(settings)) {
            if (server.wasReset
                            .completeOnTimeout(false, RESET_PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                            .join()
                    && !server.child.isEnding()) {
                return server;
            }
            discard(server);
        }
        return start(
                settings, Leftovers.makePrivate(Path.of(ByteStrings.text(parentFolder), "pmix-" + Entropy.hex(4))));
    }

    /** For a server whose clients have all ended in order. */
    public void keep(Server server) {
        var wasReset = new CompletableFuture<Boolean>();
        server.wasReset = wasReset;
        server.child.attach(
                message -> {
                    if (message.kind() == PmixMessage.Kind.ANSWER && message.id() == RESET_ID) {
                        wasReset.complete(message.status() == Status.SUCCESS);
                    }
                },
                () -> wasReset.complete(false));
        server.child.send(new PmixMessage(PmixMessage.Kind.RESET, RESET_ID, 0, Proc.NOBODY, List.of(), List.of()));
        Server surplus = ++server.jobs >= MOST_JOBS ? server : add(server);
        if (surplus != null) {
            discard(surplus);
        }
    }

    public void discard(Server server) {
        server.child.stop();
        Leftovers.removeFolder(server.folder);
        synchronized (this) {
            all.remove(server);
        }
    }

    /** No server starts while the action runs. */
    public synchronized void withPids(Consumer<List<Integer>> action) {
        action.accept(
                all.stream().map(server -> (int) server.child.process().pid()).toList());
    }

    /** Returns the server that has been idle longest, if there are too many. */
    private synchronized @Nullable Server add(Server server) {
        idle.push(server);
        return idle.size() > MOST_IDLE ? idle.removeLast() : null;
    }

    private synchronized @Nullable Server claim(Object settings) {
        for (Server server : idle) {
            if (server.settings.equals(settings)) {
                idle.remove(server);
                return server;
            }
        }
        return null;
    }

    private synchronized Server start(Object settings, Path folder) throws IOException {
        try {
            var server = new Server(folder, settings);
            all.add(server);
            return server;
        } catch (IOException e) {
            Leftovers.removeFolder(folder);
            throw e;
        }
    }
}
