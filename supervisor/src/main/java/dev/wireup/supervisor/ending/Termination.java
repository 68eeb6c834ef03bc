package dev.wireup.supervisor.ending;

import dev.wireup.supervisor.threads.Mailbox;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Why a job ends, and how much patience is left. The first cause wins, so ranks that we kill are never blamed. */
public final class Termination {
    /** For causes that bring no status of their own. */
    public static final int FAILURE = 1;

    /** For a reader that is reading to get the end of abandoned output. */
    private static final Duration LAST_CHANCE = Duration.ofMillis(500);

    private final Mailbox mailbox;
    private final Duration grace;
    private final Listener listener;
    private @Nullable Cause cause;
    private boolean graceRunning;
    private boolean graceOver;
    private boolean outputAbandoned;

    /** Acts on the ending. */
    public interface Listener {
        /** At most once. */
        default void onCause(Cause cause) {}

        default void askRanksToEnd(Signal signal) {}

        /** Returns whether the job goes on without a node. */
        default boolean outlives(Cause lostNode) {
            return false;
        }

        /** Returns the first cause or what is behind it, or null if it does not count. */
        default @Nullable Cause review(Cause cause) {
            return cause;
        }
    }

    public Termination(Mailbox mailbox, Duration grace, Listener listener) {
        this.mailbox = mailbox;
        this.grace = grace;
        this.listener = listener;
    }

    /** Zero until there is a cause. */
    public int status() {
        return cause == null ? 0 : cause.status();
    }

    public @Nullable Cause cause() {
        return cause;
    }

    public boolean hasCause() {
        return cause != null;
    }

    /** What still runs is now to be killed. */
    public boolean isGraceOver() {
        return graceOver;
    }

    /** Output that nobody has read is now to be dropped. After a mere failure, it never is. */
    public boolean isOutputAbandoned() {
        return outputAbandoned;
    }

    public void fail(int exitStatus, String message) {
        fail(Cause.of("error", exitStatus, message));
    }

    public void fail(Cause given) {
        if (blame(given)) {
            listener.askRanksToEnd(Signal.TERM);
        }
    }

    /** For a node that is lost once the job has started. */
    public void loseNode(Cause given) {
        if (hasCause() || !listener.outlives(given)) {
            fail(given);
        }
    }

    public void timeOut(int exitStatus, String message) {
        fail(Cause.of("timeout", exitStatus, message));
        abandonOutputAfterGrace();
    }

    public void interrupt(Signal signal, String message) {
        // Only Ctrl-C hurries: "timeout" and batch systems send TERM twice and still mean to leave time.
        if (graceRunning && signal == Signal.INT) {
            hurry();
        }
        blame(Cause.interrupt(signal, message));
        listener.askRanksToEnd(signal);
        abandonOutputAfterGrace();
    }

    /** For an end that somebody else has announced and brings about. The listener hears nothing. */
    public void follow(Cause given) {
        cause = cause == null ? given : cause;
        startGrace();
    }

    /** Nobody is left to wait for us or to read a message. */
    public void orphan() {
        mailbox.setClockStopped(false);
        follow(Cause.interrupt(Signal.KILL, "whatever started the job has gone"));
        hurry();
    }

    public void startGrace() {
        if (!graceRunning) {
            graceRunning = true;
            mailbox.after(grace, () -> graceOver = true);
        }
    }

    /** Starts work that needs the output's reader, and waits for its end as long as the job's ending allows. */
    public void awaitOutput(Consumer<Runnable> work) throws InterruptedException {
        var done = new AtomicBoolean();
        work.accept(() -> mailbox.post(() -> done.set(true)));
        mailbox.await(() -> done.get() || outputAbandoned);
        mailbox.await(done::get, LAST_CHANCE);
    }

    private boolean blame(Cause given) {
        Cause first = hasCause() ? null : listener.review(given);
        if (first != null) {
            cause = first;
            listener.onCause(first);
            startGrace();
        }
        return first != null;
    }

    private void abandonOutputAfterGrace() {
        mailbox.after(grace, () -> outputAbandoned = true);
    }

    private void hurry() {
        graceOver = true;
        outputAbandoned = true;
    }
}
