package dev.wireup.supervisor.spec;

import dev.wireup.stepd.watch.Recording;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;

/**
 * How the user wants to look into a job.
 *
 * @param stallWarning zero for never
 * @param verbose whether the story of the launch is told
 * @param slurmId as in "123" or "123.0", by which {@code wireup why} finds the job too; or empty
 */
public record Debugging(Duration stallWarning, Recording.Hold hold, boolean verbose, String slurmId) {
    static Debugging of(Setting stall, Setting stop, Setting verbose, Map<String, String> variables)
            throws UsageException {
        String job = variables.getOrDefault("SLURM_JOB_ID", "");
        // The shell of salloc has a step with a number of ten digits, which Slurm shows as a word.
        String step = variables.getOrDefault("SLURM_STEP_ID", "");
        return new Debugging(
                Values.timeout(stall.source(), stall.value()),
                holdOf(stop),
                Values.truth(verbose.source(), verbose.value()),
                job.isEmpty() || step.isEmpty() || step.length() > 9 ? job : job + "." + step);
    }

    private static Recording.Hold holdOf(Setting stop) throws UsageException {
        return switch (stop.value().strip().toLowerCase(Locale.ROOT)) {
            case "0" -> Recording.Hold.NOWHERE;
            case "exec" -> Recording.Hold.ON_EXEC;
            case "init" -> Recording.Hold.IN_INIT;
            default -> throw UsageException.badValue(stop.source(), "'exec' or 'init'", stop.value());
        };
    }
}
