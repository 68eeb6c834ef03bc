package dev.wireup.pmix.library;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.pmix.message.PmixMessage;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.io.Closeables;
import dev.wireup.tree.io.Waits;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/**
 * libpmix's server in a child JVM, so that its crashes and its one instance for each process are no concern of the
 * embedder's. Messages cross the stdin and stdout of that JVM, which runs {@link ServerMain}. Any thread may call it.
 */
public final class ChildServer {
    private static final Duration EXIT_PATIENCE = Duration.ofSeconds(2);
    private static final Duration LAST_WORDS_PATIENCE = Duration.ofMillis(200);
    private static final Duration KILLS_PATIENCE = Duration.ofMillis(250);
    private static final int KEPT_CHARS = 500;

    private final Process child;
    private final ExecutorService writer = Executors.newSingleThreadExecutor(this::ownThread);
    private final CountDownLatch stderrRead = new CountDownLatch(1);
    private final CountDownLatch endAccepted = new CountDownLatch(1);
    private boolean ended;
    private volatile String lastWords = "";
    private volatile Consumer<PmixMessage> toAgent = message -> {};
    private Runnable onEnd = () -> {};

    public ChildServer() throws IOException {
        ProcessBuilder command = ChildJvm.running(ServerMain.class, List.of(PayloadReader.class));
        command.environment().keySet().removeIf(name -> name.startsWith("PMIX_"));
        child = command.start();
        ownThread(this::readStderr).start();
        ownThread(() -> {
                    MessageStreams.readAll(child.getInputStream(), message -> toAgent.accept(message));
                    Waits.latch(stderrRead, EXIT_PATIENCE);
                    noteEnd();
                })
                .start();
    }

    /** From now on the server's messages go here. {@code gone} runs when the child has gone, asked or not. */
    public synchronized void attach(Consumer<PmixMessage> receiver, Runnable gone) {
        toAgent = receiver;
        onEnd = gone;
        if (ended) {
            gone.run();
        }
    }

    public ProcessHandle process() {
        return child.toHandle();
    }

    /** True from before its clients can notice, since a process loses its executable before its sockets. */
    public boolean isEnding() {
        return child.info().command().isEmpty();
    }

    /** Once it is ending: the end of its stderr, as one line. */
    public String lastWords() {
        Waits.latch(stderrRead, LAST_WORDS_PATIENCE);
        return String.join("; ", lastWords.strip().lines().toList());
    }

    /**
     * Once it is ending unasked, waits a moment, the first time. Slurm kills a step's processes one by one, and if this
     * JVM is next, the child's end must not be taken for the cause.
     */
    public void awaitFurtherKills() {
        Waits.latch(endAccepted, KILLS_PATIENCE);
        endAccepted.countDown();
    }

    /** Never blocks. */
    public void send(PmixMessage message) {
        synchronized (writer) {
            if (!writer.isShutdown()) {
                writer.execute(() -> MessageStreams.write(child.getOutputStream(), message));
            }
        }
    }

    /** Does not wait. */
    public void kill() {
        endAccepted.countDown();
        synchronized (writer) {
            writer.shutdown();
        }
        if (ChildJvm.RECORDER != null) {
            // Only a JVM that ends by itself records its lambdas.
            Closeables.closeQuietly(child.getOutputStream());
            awaitExit();
        }
        child.toHandle().destroyForcibly();
    }

    public void stop() {
        kill();
        child.destroyForcibly();
        awaitExit();
    }

    private void awaitExit() {
        child.onExit()
                .completeOnTimeout(child, EXIT_PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    private synchronized void noteEnd() {
        ended = true;
        onEnd.run();
    }

    /** In a pool the thread outlives the job that made it, so its error costs the server and no more. */
    private Thread ownThread(Runnable task) {
        Thread thread = thread(task);
        thread.setUncaughtExceptionHandler((self, error) -> {
            lastWords = error.toString();
            kill();
            noteEnd();
        });
        return thread;
    }

    private void readStderr() {
        byte[] bytes = new byte[KEPT_CHARS];
        try (InputStream stderr = child.getErrorStream()) {
            for (int count = stderr.read(bytes); count >= 0; count = stderr.read(bytes)) {
                String words = new String(bytes, 0, count, UTF_8);
                String all = lastWords + words;
                lastWords = all.substring(Math.max(0, all.length() - KEPT_CHARS));
                LoggerFactory.getLogger(ChildServer.class).warn("libpmix's server says: {}", words.strip());
            }
        } catch (IOException stopped) {
            return;
        } finally {
            stderrRead.countDown();
        }
    }

    static Thread thread(Runnable task) {
        var thread = new Thread(task, "wireup-pmix");
        thread.setDaemon(true);
        return thread;
    }
}
