package dev.wireup.supervisor.batch;

import dev.wireup.stepd.program.ProcFiles;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/**
 * Tells whether Slurm is ending the job that this JVM runs in. Slurm then sends TERM to every process, so a rank that
 * dies of it is not to blame. The JVM blocks that signal, which therefore stays pending. One thread only.
 */
public final class SlurmCancellation {
    public static final Cause CAUSE =
            Cause.interrupt(Signal.TERM, "Slurm ended the job with SIGTERM: it was cancelled or ran out of time");

    /** Slurm signals one process after another. */
    private static final Duration OUR_TURN = Duration.ofMillis(200);

    private static final Duration GLANCE = Duration.ofMillis(2);

    private final boolean inJob;
    private boolean waited;

    public SlurmCancellation(Map<String, String> environment) {
        inJob = environment.containsKey("SLURM_JOB_ID");
    }

    /**
     * The cause, if a failure has this one behind it. After one that {@code looksSo}, it waits briefly, once. Any other
     * needs the CONT that Slurm sends as well, since the job may have outlived somebody's TERM long ago.
     */
    public Optional<Cause> behind(boolean looksSo) {
        if (!inJob || !(looksSo || ProcFiles.isPending(Signal.CONT.number()))) {
            return Optional.empty();
        }
        long deadline = System.nanoTime() + (looksSo && !waited ? OUR_TURN.toNanos() : 0);
        waited |= looksSo;
        while (!ProcFiles.isPending(Signal.TERM.number())) {
            if (System.nanoTime() - deadline >= 0) {
                return Optional.empty();
            }
            LockSupport.parkNanos(GLANCE.toNanos());
        }
        return Optional.of(CAUSE);
    }
}
