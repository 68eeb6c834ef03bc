package dev.wireup.supervisor.spec;

import dev.wireup.stepd.watch.Recording;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.report.RecordFiles;
import java.time.Duration;
import java.util.Map;

/**
 * What a job tells of itself.
 *
 * @param fenceWarning zero for never
 */
public record Diagnostics(RecordFiles files, Recording.Trace trace, Duration fenceWarning, boolean stacksOnTimeout) {
    /** From the variables, which is all that a step under srun has. */
    public static Diagnostics of(Map<String, String> environment) throws UsageException {
        String trace = environment.getOrDefault("WIREUP_TRACE_PMI", "");
        return new Diagnostics(
                new RecordFiles(
                        environment.getOrDefault("WIREUP_REPORT", ""), environment.getOrDefault("WIREUP_TIMELINE", "")),
                trace.equals("values")
                        ? Recording.Trace.WITH_VALUES
                        : trace.equals("1") ? Recording.Trace.WITHOUT_VALUES : Recording.Trace.NONE,
                Values.timeout("--fence-warning", environment.getOrDefault("WIREUP_FENCE_WARNING", "30")),
                "1".equals(environment.get("WIREUP_STACKS_ON_TIMEOUT")));
    }

    public Recording recording() {
        return new Recording(files.any(), trace);
    }
}
