package dev.wireup.supervisor.job;

import dev.wireup.stepd.watch.RankRecord;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.report.JobRecord;
import dev.wireup.supervisor.spec.JobSettings;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the supervisor knows of a job. Strings that name files are byte strings.
 *
 * @param launcher what starts the tasks, as the user knows it
 * @param id under which {@code wireup status} shows the job
 * @param host the supervisor's
 * @param directory where the paths of the report and the timeline start
 * @param startNanos when the user gave the command
 * @param timeout zero for none
 */
public record JobFacts(
        String launcher,
        long id,
        String command,
        String host,
        String directory,
        long startNanos,
        Duration timeout,
        JobSettings settings,
        StepPlan first) {
    /** Writes the report and the timeline, if the user wants them. */
    public void record(@Nullable Cause cause, List<String> lastLines, String hint, List<RankRecord> ranks)
            throws IOException {
        settings.files().write(directory, new JobRecord(startNanos, cause, lastLines, hint, first.size(), ranks));
    }
}
