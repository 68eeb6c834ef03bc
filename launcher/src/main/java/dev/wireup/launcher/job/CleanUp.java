package dev.wireup.launcher.job;

import dev.wireup.launcher.output.Output;
import dev.wireup.stepd.process.ProcessTree;
import dev.wireup.stepd.process.Signal;
import java.time.Duration;

/** Sees that every process of a job has gone: first by waiting, then by asking, and last by killing. */
final class CleanUp {
    /** What the ranks left running, such as a {@code tee}, is left alone until the output has been quiet this long. */
    private static final Duration QUIET = Duration.ofSeconds(1);

    private static final Duration QUIET_AFTER_FAILURE = Duration.ofMillis(200);
    private static final int MAX_BUSY_ROUNDS = 3;
    private static final long MAX_LINGER_BYTES = 64 << 20;
    private static final Duration KILL_ROUND = Duration.ofMillis(50);
    private static final int KILL_ROUNDS = 100;

    private final Mailbox mailbox;
    private final ProcessTree processes;
    private final Ending ending;
    private final Output output;
    private boolean childless;

    CleanUp(Mailbox mailbox, ProcessTree processes, Ending ending, Output output) {
        this.mailbox = mailbox;
        this.processes = processes;
        this.ending = ending;
        this.output = output;
    }

    void onChildless() {
        childless = true;
    }

    /** When the ranks have gone or their grace is over. Returns false if some process cannot be killed. */
    boolean run() throws InterruptedException {
        linger();
        if (!isDoneWaiting()) {
            processes.askStraysToEnd();
            ending.startGrace();
            mailbox.await(this::isDoneWaiting);
        }
        processes.signalRanks(Signal.KILL);
        mailbox.await(() -> childless, KILL_ROUND);
        for (int round = 0; !childless && round < KILL_ROUNDS; round++) {
            processes.signalAll(Signal.KILL);
            mailbox.await(() -> childless, KILL_ROUND);
        }
        return childless;
    }

    /** Time spent waiting for the output's reader is not held against a process, since that may be what slows it. */
    private void linger() throws InterruptedException {
        long firstByte = output.progress().bytes();
        int busyRounds = 0;
        while (busyRounds < MAX_BUSY_ROUNDS && !isDoneLingering()) {
            Duration round = ending.hasCause() ? QUIET_AFTER_FAILURE : QUIET;
            Output.Progress before = output.progress();
            mailbox.await(this::isDoneLingering, round);
            Output.Progress after = output.progress();
            boolean heldUp = after.writingNanos() - before.writingNanos() > round.toNanos() / 2;
            if (after.bytes() - firstByte > MAX_LINGER_BYTES || (!heldUp && after.bytes() == before.bytes())) {
                return;
            }
            busyRounds += heldUp ? 0 : 1;
        }
    }

    private boolean isDoneLingering() {
        return childless || processes.hasRanks() || ending.isOutputAbandoned();
    }

    private boolean isDoneWaiting() {
        return childless || ending.isGraceOver();
    }
}
