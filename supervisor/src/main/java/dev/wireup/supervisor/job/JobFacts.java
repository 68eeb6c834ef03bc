package dev.wireup.supervisor.job;

import dev.wireup.stepd.watch.RankRecord;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.report.JobRecord;
import dev.wireup.supervisor.spec.JobSettings;
import dev.wireup.supervisor.status.Diagnosis;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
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
    /** Adds a line to the story of the launch, if the user wants that. Any thread may call it. */
    public void tell(JobOutput output, Supplier<String> event) {
        if (settings.debugging().verbose()) {
            output.trace(String.format(Locale.ROOT, "%.3f s: %s", (System.nanoTime() - startNanos) / 1e9, event.get()));
        }
    }

    /** For a job that could not be set up. */
    public void recordRefusal(Cause cause) throws IOException {
        record(cause, List.of(), "", List.of(), JobRecord.History.none(first.size()), Diagnosis.NONE);
    }

    /** Writes the report and the timeline, if the user wants them. */
    public void record(
            @Nullable Cause cause,
            List<String> lastLines,
            String hint,
            List<List<RankRecord>> ranksByAttempt,
            JobRecord.History history,
            Diagnosis why)
            throws IOException {
        settings.files()
                .write(
                        directory,
                        new JobRecord(
                                startNanos,
                                cause,
                                lastLines,
                                hint,
                                ranksByAttempt,
                                history,
                                why.isEmpty() ? null : why.toFields()));
    }
}
