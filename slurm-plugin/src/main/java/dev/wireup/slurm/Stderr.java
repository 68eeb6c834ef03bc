package dev.wireup.slurm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.pmix.library.Native;
import dev.wireup.supervisor.job.JobOutput;
import dev.wireup.supervisor.threads.Backlog;
import dev.wireup.tree.io.Waits;
import java.nio.channels.Channel;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** The root's stderr. A thread of its own writes it, so that a reader who pauses holds up no rank. Any thread. */
final class Stderr implements JobOutput {
    private static final int STDERR_COPY = 4;

    private final Channel listener;
    private final ExecutorService writer = Executors.newSingleThreadExecutor();
    private final Backlog backlog = new Backlog();
    private final NodeChannel nodes;
    private final Runnable onOverrun;

    /** The action runs when text is dropped, because the reader has stayed away too long. */
    Stderr(NodeChannel nodes, Channel listener, Runnable onOverrun) {
        this.listener = listener;
        this.nodes = nodes;
        this.onOverrun = onOverrun;
    }

    @Override
    public List<String> lastLinesOf(int step, int rank) {
        return nodes.lastLinesOf(step, rank);
    }

    /** srun's stdout may be meant for the tasks' alone, so all text goes to stderr. */
    @Override
    public void print(boolean toStderr, String text) {
        write((text.endsWith("\n") ? text : text + "\n").getBytes(ISO_8859_1));
    }

    @Override
    public void trace(String message) {
        write(("wireup: " + message + "\n").getBytes(UTF_8));
    }

    private void write(byte[] lines) {
        if (backlog.admit(lines, this::reportOverrun)) {
            writer.execute(() -> {
                if (!listener.isOpen()) {
                    // It has run out of descriptors, and the JDK has taken stderr away with it.
                    Native.callLibc("dup2", STDERR_COPY, 2);
                }
                System.err.writeBytes(lines);
                System.err.flush();
                backlog.release(lines);
            });
        }
    }

    /** Returns whether all that was ever given has been written by then. */
    boolean flush(Duration patience) {
        var written = new CountDownLatch(1);
        writer.execute(written::countDown);
        return Waits.latch(written, patience) && !backlog.hasDropped();
    }

    private void reportOverrun() {
        writer.execute(() -> System.err.print(
                "wireup: more than " + Backlog.MAX_BYTES.describeBytes() + " waited for the reader of stderr\n"));
        onOverrun.run();
    }
}
