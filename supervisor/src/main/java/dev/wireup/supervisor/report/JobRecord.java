package dev.wireup.supervisor.report;

import dev.wireup.stepd.watch.RankRecord;
import dev.wireup.supervisor.ending.Cause;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that is known of a job that has ended.
 *
 * @param startNanos when its command was given
 * @param lastLines of the culprit's stderr
 * @param size of step 0, whose ranks may lack a life
 * @param why where the ranks were when they were last looked at, if ever
 */
public record JobRecord(
        long startNanos,
        @Nullable Cause cause,
        List<String> lastLines,
        String hint,
        int size,
        List<RankRecord> records,
        @Nullable JsonFields why) {
    boolean isCulprit(RankRecord rank) {
        return cause != null && cause.step() == rank.step() && cause.rank() == rank.rank();
    }

    double millisAt(long nanos) {
        return Math.round((nanos - startNanos) / 1e3) / 1e3;
    }
}
