package dev.wireup.launcher.report;

import dev.wireup.launcher.control.Cause;
import dev.wireup.stepd.watch.RankLife;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that is known of a job that has ended.
 *
 * @param startNanos when its command was given
 * @param lastLines of the culprit's stderr
 * @param size of step 0, whose ranks may lack a life
 */
public record JobRecord(
        long startNanos, @Nullable Cause cause, List<String> lastLines, String hint, int size, List<RankLife> lives) {
    boolean isCulprit(RankLife life) {
        return cause != null && cause.step() == life.step() && cause.rank() == life.rank();
    }

    double millisAt(long nanos) {
        return Math.round((nanos - startNanos) / 1e3) / 1e3;
    }
}
