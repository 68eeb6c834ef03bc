package dev.wireup.supervisor.threads;

import dev.wireup.tree.HeapLimit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/** Bounds the lines that wait for a reader who has paused. Any thread. */
public final class Backlog {
    public static final HeapLimit MAX_BYTES = HeapLimit.of(64 << 20, 4);

    private static final long OVERHEAD_BYTES = 100;

    private final AtomicLong bytes = new AtomicLong();
    private final AtomicBoolean overrun = new AtomicBoolean();

    /** Returns false if the lines must be dropped. {@code onFirstDrop} runs only for the first that are. */
    public boolean admit(byte[] lines, Runnable onFirstDrop) {
        boolean fits = !MAX_BYTES.isPassedBy(bytes.addAndGet(lines.length + OVERHEAD_BYTES));
        if (!fits && !overrun.getAndSet(true)) {
            onFirstDrop.run();
        }
        return fits;
    }

    /** Once admitted lines have been written. */
    public void release(byte[] lines) {
        bytes.addAndGet(-(lines.length + OVERHEAD_BYTES));
    }

    public boolean hasDropped() {
        return overrun.get();
    }
}
