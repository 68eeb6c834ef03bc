package dev.wireup.node.ranks;

import dev.wireup.node.output.Capture;
import dev.wireup.node.process.ChildTracker;
import dev.wireup.node.process.JobControl;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.threads.Mailbox;
import java.time.Duration;

/** Sees that every process of a job has gone: first by waiting, then by asking, and last by killing. */
final class CleanUp {
    /** What the ranks left running, such as a {@code tee}, is left alone until the output has been quiet this long. */
    private static final Duration QUIET = Duration.ofSeconds(1);

    private static final Duration QUIET_AFTER_FAILURE = Duration.ofMillis(200);
    private static final int MAX_BUSY_ROUNDS = 3;
    private static final long MAX_LINGER_BYTES = 64 << 20;

    private final Mailbox mailbox;
    private final ChildTracker children;
    private final Termination termination;
    private final Capture output;

    CleanUp(JobControl control, Capture output) {
        this.output = output;
        mailbox = control.mailbox();
        children = control.children();
        termination = control.termination();
    }

    /** When the ranks have gone or their grace is over. Returns false if some process cannot be killed. */
    boolean run() throws InterruptedException {
        linger();
        if (!isDoneWaiting()) {
            children.askStraysToEnd();
            termination.startGrace();
            mailbox.await(this::isDoneWaiting);
        }
        return children.killAll();
    }

    /** Time spent waiting for the output's reader is not held against a process, since that may be what slows it. */
    private void linger() throws InterruptedException {
        long firstByte = output.progress().bytes();
        int busyRounds = 0;
        while (busyRounds < MAX_BUSY_ROUNDS && !isDoneLingering()) {
            Duration round = termination.hasCause() ? QUIET_AFTER_FAILURE : QUIET;
            Capture.Progress before = output.progress();
            mailbox.await(this::isDoneLingering, round);
            Capture.Progress after = output.progress();
            boolean heldUp = after.writingNanos() - before.writingNanos() > round.toNanos() / 2;
            if (after.bytes() - firstByte > MAX_LINGER_BYTES || (!heldUp && after.bytes() == before.bytes())) {
                return;
            }
            busyRounds += heldUp ? 0 : 1;
        }
    }

    private boolean isDoneLingering() {
        return children.isClear() || children.hasRanks() || termination.isOutputAbandoned();
    }

    private boolean isDoneWaiting() {
        return children.isClear() || termination.isGraceOver();
    }
}
