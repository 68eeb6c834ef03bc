package dev.wireup.supervisor.report;

import dev.wireup.stepd.watch.RankRecord;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.tree.RangeSet;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The JSON of {@code --report}. It is a stored format: fields may be added, and any other change needs a new version.
 */
final class ReportFile {
    private static final int VERSION = 1;

    private ReportFile() {}

    public static String of(JobRecord job) {
        var ranks = new ArrayList<Object>();
        BitSet unseen = RangeSet.below(job.size()).toBits();
        for (RankRecord rankRecord : job.records()) {
            unseen.set(rankRecord.rank(), unseen.get(rankRecord.rank()) && rankRecord.step() > 0);
            ranks.add(Json.object(
                    "step",
                    rankRecord.step(),
                    "rank",
                    rankRecord.rank(),
                    "host",
                    rankRecord.host(),
                    "outcome",
                    outcomeOf(job, rankRecord),
                    "exit_code",
                    exitCodeOf(rankRecord),
                    "signal",
                    orNull(rankRecord.signal()),
                    "cpu_seconds",
                    rankRecord.cpuMicros() < 0 ? null : rankRecord.cpuMicros() / 1e6,
                    "peak_memory_bytes",
                    rankRecord.peakKibibytes() < 0 ? null : rankRecord.peakKibibytes() * 1024));
        }
        unseen.stream().forEach(rank -> ranks.add(Json.object("step", 0, "rank", rank, "outcome", "unknown")));
        Cause cause = job.cause();
        return Json.of(Json.object(
                "version",
                VERSION,
                "exit_status",
                cause == null ? 0 : cause.status(),
                "cause",
                cause == null ? null : toMap(job, cause),
                "stderr_tail",
                job.lastLines(),
                "ranks",
                ranks,
                "phases_ms",
                phasesOf(job)));
    }

    private static Object toMap(JobRecord job, Cause cause) {
        // A rank that we killed after its abort did not die of that signal.
        RankRecord rankRecord = job.records().stream()
                .filter(each -> job.isCulprit(each)
                        && (!each.endedByUs() || cause.kind().equals("exit")))
                .findAny()
                .orElse(null);
        boolean aborted = cause.kind().equals("abort");
        return Json.object(
                "kind",
                cause.kind(),
                "step",
                cause.rank() < 0 ? null : cause.step(),
                "rank",
                cause.rank() < 0 ? null : cause.rank(),
                "host",
                cause.host().isEmpty() ? null : cause.host(),
                "signal",
                orNull(rankRecord == null || aborted ? cause.signal() : rankRecord.signal()),
                "exit_code",
                aborted ? Integer.valueOf(cause.status()) : rankRecord == null ? null : exitCodeOf(rankRecord),
                "message",
                cause.message(),
                "hint",
                job.hint().isEmpty() ? null : job.hint());
    }

    private static String outcomeOf(JobRecord job, RankRecord rankRecord) {
        if (job.isCulprit(rankRecord)) {
            return "failed";
        } else if (rankRecord.endedByUs()) {
            return "killed_by_launcher";
        }
        return rankRecord.exitCode() == 0 && rankRecord.signal() == 0 ? "succeeded" : "failed";
    }

    /** Each phase lasts from the end of the one before until the last rank of step 0 is through it. */
    private static Object phasesOf(JobRecord job) {
        Map<String, @Nullable Object> phases = Json.object();
        double before = 0;
        for (String phase : List.of("set_up", "launch", "init", "fence", "exit")) {
            OptionalLong end = job.records().stream()
                    .filter(rankRecord -> rankRecord.step() == 0)
                    .flatMap(rankRecord -> rankRecord.events().stream()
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

    private static @Nullable Integer exitCodeOf(RankRecord rankRecord) {
        return rankRecord.signal() == 0 ? rankRecord.exitCode() : null;
    }

    private static @Nullable Integer orNull(int signal) {
        return signal == 0 ? null : signal;
    }
}
