package dev.wireup.supervisor.ending;

import dev.wireup.supervisor.threads.Mailbox;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Why a job ends, and how much patience is left. The first cause wins, so ranks that we kill are never blamed. */
public final class Termination {
    /** For causes that bring no status of their own. */
    public static final int FAILURE = 1;

    private final Mailbox mailbox;
    private final Duration grace;
    private final Listener listener;
    private @Nullable Cause cause;
    private int status;
    private boolean graceRunning;
    private boolean graceOver;
    private boolean outputDoomed;
    private boolean outputAbandoned;

    /** Acts on the ending. */
    public interface Listener {
        /** At most once. */
        void onCause(Cause cause);

        void askRanksToEnd(Signal signal);

        /** The first cause, or what is behind it. */
        default Cause traceBack(Cause cause) {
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
        return status;
    }

    public @Nullable Cause cause() {
        return cause;
    }

    public boolean hasCause() {
        return status != 0;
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

    public void timeOut(int exitStatus, String message) {
        fail(Cause.of("timeout", exitStatus, message));
        doomOutput();
    }

    public void interrupt(Signal signal, String message) {
        // Only Ctrl-C hurries: "timeout" and batch systems send TERM twice and still mean to leave time.
        if (graceRunning && signal == Signal.INT) {
            hurry();
        }
        blame(new Cause("interrupt", signal.exitStatus(), message, 0, -1, "", signal.number()));
        listener.askRanksToEnd(signal);
        doomOutput();
    }

    /** In a daemon: the launcher has a cause, and ends the job with this signal. */
    public void follow(Signal signal) {
        status = hasCause() ? status : signal.exitStatus();
        startGrace();
    }

    /** Nobody is left to wait for us or to read a message. */
    public void orphan() {
        mailbox.setClockStopped(false);
        status = hasCause() ? status : Signal.KILL.exitStatus();
        hurry();
    }

    public void startGrace() {
        if (!graceRunning) {
            graceRunning = true;
            mailbox.after(grace, () -> graceOver = true);
        }
    }

    private boolean blame(Cause given) {
        if (hasCause()) {
            return false;
        }
        Cause first = listener.traceBack(given);
        cause = first;
        status = first.status();
        listener.onCause(first);
        startGrace();
        return true;
    }

    private void doomOutput() {
        if (!outputDoomed) {
            outputDoomed = true;
            mailbox.after(grace, () -> outputAbandoned = true);
        }
    }

    private void hurry() {
        graceOver = true;
        outputAbandoned = true;
    }
}
