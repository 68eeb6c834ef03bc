package dev.wireup.launcher.slurm;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.tree.HeapLimit;
import dev.wireup.tree.io.Waits;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;

/** The root's stderr. A thread of its own writes it, so that a reader who pauses holds up no rank. Any thread. */
final class Stderr {
    private static final HeapLimit MAX_QUEUED_BYTES = HeapLimit.of(64 << 20, 4);
    private static final int QUEUED_LINE_BYTES = 100;

    private final ExecutorService writer = Executors.newSingleThreadExecutor();
    private final AtomicLong queuedBytes = new AtomicLong();
    private final Runnable onOverrun;
    private volatile boolean overrun;

    /** The action runs when text is dropped, because the reader has stayed away too long. */
    Stderr(Runnable onOverrun) {
        this.onOverrun = onOverrun;
    }

    void say(String message) {
        write(("wireup: " + message + "\n").getBytes(UTF_8));
    }

    void write(byte[] lines) {
        long weight = (long) lines.length + QUEUED_LINE_BYTES;
        if (!MAX_QUEUED_BYTES.isPassedBy(queuedBytes.addAndGet(weight))) {
            writer.execute(() -> {
                System.err.writeBytes(lines);
                System.err.flush();
                queuedBytes.addAndGet(-weight);
            });
        } else if (!overrun) {
            overrun = true;
            writer.execute(() -> System.err.print(
                    "wireup: more than " + MAX_QUEUED_BYTES.describeBytes() + " waited for the reader of stderr\n"));
            onOverrun.run();
        }
    }

    /** Returns whether all that was ever given has been written by then. */
    boolean flush(Duration patience) {
        var written = new CountDownLatch(1);
        writer.execute(written::countDown);
        return Waits.latch(written, patience) && !overrun;
    }
}
