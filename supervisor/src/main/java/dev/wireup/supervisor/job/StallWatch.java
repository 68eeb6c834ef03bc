package dev.wireup.supervisor.job;

import dev.wireup.supervisor.status.Diagnosis;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.tree.Timers;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Says where the ranks are once a job has written nothing for a while. The supervisor's thread only. */
final class StallWatch {
    private static final int CHECKS = 4;

    private final Duration patience;
    private final JobRoot root;
    private final JobOutput output;
    private final Mailbox mailbox;
    private final BooleanSupplier isRunning;
    private Diagnosis told = Diagnosis.NONE;
    private long written;
    private int quietChecks;

    StallWatch(Duration patience, JobRoot root, JobOutput output, Mailbox mailbox, BooleanSupplier isRunning) {
        this.patience = patience;
        this.root = root;
        this.output = output;
        this.mailbox = mailbox;
        this.isRunning = isRunning;
    }

    void start() {
        mailbox.after(Timers.divide(patience, CHECKS), () -> whileRunning(this::countBytes, this::onCount));
    }

    private long countBytes() {
        return output.bytesPassed().orElseGet(root::bytesWritten);
    }

    private void onCount(long bytes) {
        quietChecks = bytes == written ? quietChecks + 1 : 0;
        written = bytes;
        if (quietChecks < CHECKS) {
            start();
        } else {
            quietChecks = 0;
            whileRunning(() -> lookWhileSilent(bytes), this::onLook);
        }
    }

    /** A look takes a while, and is stale if the job has written meanwhile. */
    private Diagnosis lookWhileSilent(long bytes) {
        Diagnosis diagnosis = root.why();
        return countBytes() == bytes ? diagnosis : Diagnosis.NONE;
    }

    private void onLook(Diagnosis diagnosis) {
        if (!diagnosis.isEmpty() && !diagnosis.isLike(told)) {
            told = diagnosis;
            output.announce("the job has written nothing for " + Timers.describe(patience) + ":\n"
                    + diagnosis.text().stripTrailing());
        }
        start();
    }

    private <T> void whileRunning(Supplier<T> question, Consumer<T> onAnswer) {
        if (isRunning.getAsBoolean()) {
            mailbox.runAside(() -> {
                T answer = question.get();
                return () -> {
                    if (isRunning.getAsBoolean()) {
                        onAnswer.accept(answer);
                    }
                };
            });
        }
    }
}
