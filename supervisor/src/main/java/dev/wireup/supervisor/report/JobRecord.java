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
 * @param why where the ranks were when they were last looked at, if ever
 */
public record JobRecord(
        long startNanos,
        @Nullable Cause cause,
        List<String> lastLines,
        String hint,
        List<List<RankRecord>> recordsByAttempt,
        History history,
        @Nullable JsonFields why) {
    /** A rank or a node that the job went on without. */
    public record Loss(Cause cause, long nanos) {}

    /** An attempt that failed, and was followed by another. The size is that of its step 0. */
    public record Restart(Cause cause, int size, long nanos) {}

    /** The size is that of the last attempt's step 0, whose ranks may lack a record. */
    public record History(int size, List<Loss> losses, List<Restart> restarts) {
        public static History none(int size) {
            return new History(size, List.of(), List.of());
        }
    }

    /** Of the last attempt. */
    List<RankRecord> records() {
        return recordsOf(history.restarts().size());
    }

    List<RankRecord> recordsOf(int attempt) {
        return attempt < recordsByAttempt.size() ? recordsByAttempt.get(attempt) : List.of();
    }

    /** An earlier attempt, as if it had been a job of its own. */
    JobRecord attempt(int number) {
        Restart restart = history.restarts().get(number);
        return new JobRecord(
                startNanos,
                restart.cause(),
                List.of(),
                "",
                List.of(recordsOf(number)),
                History.none(restart.size()),
                null);
    }

    boolean isCulprit(RankRecord rank) {
        return cause != null && cause.step() == rank.step() && cause.rank() == rank.rank();
    }

    double millisAt(long nanos) {
        return Math.round((nanos - startNanos) / 1e3) / 1e3;
    }
}
