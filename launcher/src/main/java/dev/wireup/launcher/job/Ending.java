package dev.wireup.launcher.job;

import dev.wireup.stepd.process.ProcessTree;
import dev.wireup.stepd.process.Signal;
import java.time.Duration;
import java.util.function.Consumer;

/** Why a job ends, and how much patience is left. The first cause wins, so ranks that we kill are never blamed. */
final class Ending {
    private final Mailbox mailbox;
    private final ProcessTree processes;
    private final Duration grace;
    private final Consumer<String> announce;
    private int status;
    private boolean graceRunning;
    private boolean graceOver;
    private boolean outputDoomed;
    private boolean outputAbandoned;

    Ending(Mailbox mailbox, ProcessTree processes, Duration grace, Consumer<String> announce) {
        this.mailbox = mailbox;
        this.processes = processes;
        this.grace = grace;
        this.announce = announce;
    }

    /** Zero until there is a cause. */
    int status() {
        return status;
    }

    boolean hasCause() {
        return status != 0;
    }

    /** What still runs is now to be killed. */
    boolean isGraceOver() {
        return graceOver;
    }

    /** Output that nobody has read is now to be dropped. After a mere failure, it never is. */
    boolean isOutputAbandoned() {
        return outputAbandoned;
    }

    void fail(int exitStatus, String message) {
        if (blame(exitStatus, message)) {
            processes.askRanksToEnd(Signal.TERM);
        }
    }

    void timeOut(int exitStatus, String message) {
        fail(exitStatus, message);
        doomOutput();
    }

    void interrupt(Signal signal, String message) {
        // Only Ctrl-C hurries: "timeout" and batch systems send TERM twice and still mean to leave time.
        if (graceRunning && signal == Signal.INT) {
            hurry();
        }
        blame(signal.exitStatus(), message);
        processes.askRanksToEnd(signal);
        doomOutput();
    }

    /** Nobody is left to wait for us or to read a message. */
    void orphan() {
        mailbox.setClockStopped(false);
        status = hasCause() ? status : Signal.KILL.exitStatus();
        hurry();
    }

    void startGrace() {
        if (!graceRunning) {
            graceRunning = true;
            mailbox.after(grace, () -> graceOver = true);
        }
    }

    private boolean blame(int exitStatus, String message) {
        if (hasCause()) {
            return false;
        }
        status = exitStatus;
        announce.accept(message);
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
