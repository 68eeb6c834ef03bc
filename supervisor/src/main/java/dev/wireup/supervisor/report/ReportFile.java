package dev.wireup.supervisor.report;

import dev.wireup.stepd.watch.RankRecord;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.tree.RangeSet;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The JSON of {@code --report}. It is a stored format: fields may be added, and any other change needs a new version.
 */
final class ReportFile {
    private static final int VERSION = 1;

    private ReportFile() {}

    public static String of(JobRecord job) {
        Cause cause = job.cause();
        JsonFields report = new JsonFields()
                .with("version", VERSION)
                .with("exit_status", cause == null ? 0 : cause.status())
                .with("cause", cause == null ? null : toMap(job, cause))
                .with("stderr_tail", job.lastLines())
                .with("ranks", ranksOf(job))
                .with("phases_ms", phasesOf(job));
        if (job.why() != null) {
            report.put("why", job.why());
        }
        List<JobRecord.Restart> restarts = job.history().restarts();
        if (!job.history().losses().isEmpty()) {
            report.put(
                    "losses",
                    job.history().losses().stream()
                            .map(loss -> lossOf(job, loss))
                            .toList());
        }
        if (!restarts.isEmpty()) {
            report.put(
                    "earlier_attempts",
                    IntStream.range(0, restarts.size())
                            .mapToObj(number -> new JsonFields()
                                    .with(
                                            "ms",
                                            job.millisAt(restarts.get(number).nanos()))
                                    .with(
                                            "cause",
                                            toMap(
                                                    job.attempt(number),
                                                    restarts.get(number).cause()))
                                    .with("ranks", ranksOf(job.attempt(number))))
                            .toList());
        }
        return report.toJson();
    }

    private static Object lossOf(JobRecord job, JobRecord.Loss loss) {
        var alone = new JobRecord(0, loss.cause(), List.of(), "", job.recordsByAttempt(), job.history(), null);
        return new JsonFields().with("ms", job.millisAt(loss.nanos())).with("cause", toMap(alone, loss.cause()));
    }

    private static List<Object> ranksOf(JobRecord job) {
        var ranks = new ArrayList<Object>();
        BitSet unseen = RangeSet.below(job.history().size()).toBits();
        for (RankRecord rank : job.records()) {
            unseen.set(rank.rank(), unseen.get(rank.rank()) && rank.step() > 0);
            ranks.add(new JsonFields()
                    .with("step", rank.step())
                    .with("rank", rank.rank())
                    .with("host", rank.host())
                    .with("outcome", outcomeOf(job, rank))
                    .with("exit_code", exitCodeOf(rank))
                    .with("signal", orNull(rank.signal()))
                    .with("cpu_seconds", rank.cpuMicros() < 0 ? null : rank.cpuMicros() / 1e6)
                    .with("peak_memory_bytes", rank.peakKibibytes() < 0 ? null : rank.peakKibibytes() * 1024));
        }
        unseen.stream()
                .forEach(number -> ranks.add(
                        new JsonFields().with("step", 0).with("rank", number).with("outcome", "unknown")));
        return ranks;
    }

    private static Object toMap(JobRecord job, Cause cause) {
        // A rank that we killed after its abort did not die of that signal.
        RankRecord rank = job.records().stream()
                .filter(each -> job.isCulprit(each)
                        && (!each.endedByUs() || cause.kind().equals("exit")))
                .findAny()
                .orElse(null);
        boolean aborted = cause.kind().equals("abort");
        return new JsonFields()
                .with("kind", cause.kind())
                .with("step", cause.rank() < 0 ? null : cause.step())
                .with("rank", cause.rank() < 0 ? null : cause.rank())
                .with("host", cause.host().isEmpty() ? null : cause.host())
                .with("signal", orNull(rank == null || aborted ? cause.signal() : rank.signal()))
                .with("exit_code", aborted ? Integer.valueOf(cause.status()) : rank == null ? null : exitCodeOf(rank))
                .with("message", cause.message())
                .with("hint", job.hint().isEmpty() ? null : job.hint());
    }

    private static String outcomeOf(JobRecord job, RankRecord rank) {
        if (job.isCulprit(rank)) {
            return "failed";
        } else if (rank.endedByUs()) {
            return "killed_by_launcher";
        }
        return rank.exitCode() == 0 && rank.signal() == 0 ? "succeeded" : "failed";
    }

    /** Each phase lasts from the end of the one before until the last rank of step 0 is through it. */
    private static Object phasesOf(JobRecord job) {
        var phases = new JsonFields();
        double before = 0;
        for (String phase : List.of("set_up", "launch", "init", "fence", "exit")) {
            OptionalLong end = job.records().stream()
                    .filter(rank -> rank.step() == 0)
                    .flatMap(rank -> rank.events().stream()
                            .filter(event -> event.name().equals(phase.equals("set_up") ? "launch" : phase))
                            .limit(1))
                    .mapToLong(event -> phase.equals("set_up") ? event.from() : event.to())
                    .max();
            double now = end.isEmpty() ? before : Math.max(before, job.millisAt(end.getAsLong()));
            phases.put(
                    Map.of("fence", "first_fence", "exit", "run").getOrDefault(phase, phase),
                    end.isEmpty() ? null : Math.round(1e3 * (now - before)) / 1e3);
            before = now;
        }
        return phases;
    }

    private static @Nullable Integer exitCodeOf(RankRecord rank) {
        return rank.signal() == 0 ? rank.exitCode() : null;
    }

    private static @Nullable Integer orNull(int signal) {
        return signal == 0 ? null : signal;
    }
}
