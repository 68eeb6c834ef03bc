package dev.wireup.supervisor.report;

import dev.wireup.stepd.watch.RankRecord;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.apache.commons.text.StringEscapeUtils;

/** {@code --timeline}: Chrome's trace format, or one page with no script and nothing to fetch. */
final class Timeline {
    private static final int VERSION = 1;
    private static final int MOST_ROWS = 2000;
    private static final int MOST_FENCES_A_ROW = 200;

    @SuppressWarnings("InlineFormatString") // It would bury the method.
    private static final String PAGE = """
            <!doctype html>
            <html lang="en"><meta charset="utf-8"><meta name="wireup-timeline" content="%d">
            <title>Wireup timeline</title>
            <style>
            body { font: 14px system-ui, sans-serif; margin: 20px; color: #222; background: #fff }
            h1 { font-size: 18px } .row { display: flex; height: 18px; margin: 2px 0 }
            .name { width: 180px; overflow: hidden; white-space: nowrap } .track { flex: 1; position: relative }
            .track i { position: absolute; height: 100%%; min-width: 1px } b { padding: 1px 8px; font-weight: normal }
            .launch { background: #ccc } .silent { background: #e8a33d } .running { background: #7fb8e6 }
            .fence { background: #3b4a5c; color: #fff } .straggler { font-weight: bold; color: #b3261e }
            .axis { justify-content: space-between; margin-left: 180px; border-top: 1px solid #999 }
            </style>
            <h1>%s</h1>
            <p><b class="launch">launch</b><b class="silent">before init</b><b class="running">running</b>\
            <b class="fence">waiting in a fence</b></p>
            %s<div class="row axis"><span>0</span><span>%.0f ms</span><span>%.0f ms</span></div></html>
            """;

    private record Track(String name, int process, RankRecord rank) {}

    private Timeline() {}

    public static String of(JobRecord job, String fileName) {
        return fileName.toLowerCase(Locale.ROOT).endsWith(".html") ? page(job) : trace(job);
    }

    private static String trace(JobRecord job) {
        var events = new ArrayList<Object>();
        for (Track track : tracksOf(job)) {
            events.add(traceEvent("thread_name", "M", track).with("args", Map.of("name", track.name())));
            for (RankRecord.Event event : track.rank().events()) {
                events.add(traceEvent(event.name(), "X", track)
                        .with("ts", (event.from() - job.startNanos()) / 1e3)
                        .with("dur", (event.to() - event.from()) / 1e3));
            }
        }
        for (JobRecord.Loss failure : failuresOf(job)) {
            events.add(new JsonFields()
                    .with("name", failure.cause().message())
                    .with("ph", "i")
                    .with("s", "g")
                    .with("pid", 0)
                    .with("tid", 0)
                    .with("ts", (failure.nanos() - job.startNanos()) / 1e3));
        }
        return new JsonFields()
                .with("version", VERSION)
                .with("traceEvents", events)
                .toJson();
    }

    private static JsonFields traceEvent(String name, String phase, Track track) {
        return new JsonFields()
                .with("name", name)
                .with("ph", phase)
                .with("pid", track.process())
                .with("tid", track.rank().rank());
    }

    /** Each step of each attempt is one of the trace's processes. */
    private static List<Track> tracksOf(JobRecord job) {
        var tracks = new ArrayList<Track>();
        int restarts = job.history().restarts().size();
        for (int attempt = 0, first = 0; attempt <= restarts; attempt++) {
            for (RankRecord rank : job.recordsOf(attempt)) {
                tracks.add(new Track(
                        (restarts == 0 ? "" : "attempt " + attempt + ", ") + nameOf(rank), first + rank.step(), rank));
            }
            first += 1
                    + job.recordsOf(attempt).stream()
                            .mapToInt(RankRecord::step)
                            .max()
                            .orElse(0);
        }
        return tracks;
    }

    /** Those that the job has outlived, in either way. */
    private static List<JobRecord.Loss> failuresOf(JobRecord job) {
        var failures = new ArrayList<>(job.history().losses());
        job.history().restarts().forEach(restart -> failures.add(new JobRecord.Loss(restart.cause(), restart.nanos())));
        return failures;
    }

    private static String page(JobRecord job) {
        List<Track> tracks = tracksOf(job);
        double end = tracks.stream()
                .flatMap(track -> track.rank().events().stream())
                .mapToDouble(event -> job.millisAt(event.to()))
                .max()
                .orElse(1);
        Optional<Straggler> straggler = Straggler.among(job.records());
        RankRecord slowest = straggler.map(Straggler::rank).orElse(null);
        var rows = new StringBuilder();
        failuresOf(job).stream()
                .limit(MOST_ROWS)
                .forEach(failure -> rows.append("<p>At %d ms: %s</p>\n"
                        .formatted(
                                Math.round(job.millisAt(failure.nanos())),
                                StringEscapeUtils.escapeHtml4(failure.cause().message()))));
        for (int index = 0; index < tracks.size(); index++) {
            RankRecord rank = tracks.get(index).rank();
            if (index < MOST_ROWS || rank.equals(slowest)) {
                rows.append("<div class=\"row\"><span class=\"name%s\">%s</span><span class=\"track\">%s</span></div>\n"
                        .formatted(
                                rank.equals(slowest) ? " straggler" : "",
                                StringEscapeUtils.escapeHtml4(tracks.get(index).name()),
                                bars(job, rank, end)));
            }
        }
        String headline = straggler
                .map(each -> "The others waited " + each.nanos() / 1_000_000 + " ms for " + nameOf(each.rank()))
                .orElse("No rank kept the others waiting");
        return String.format(Locale.ROOT, PAGE, VERSION, StringEscapeUtils.escapeHtml4(headline), rows, end / 2, end);
    }

    /** A later bar is drawn over an earlier one. */
    private static String bars(JobRecord job, RankRecord rank, double end) {
        long exit = rank.events().get(rank.events().size() - 1).to();
        var bars = new StringBuilder();
        BiConsumer<String, RankRecord.Event> bar = (style, span) -> bars.append(String.format(
                Locale.ROOT,
                "<i class=\"%s\" style=\"left:%.2f%%;width:%.2f%%\"></i>",
                style,
                100 * job.millisAt(span.from()) / end,
                (span.to() - span.from()) / 1e4 / end));
        for (RankRecord.Event event : rank.events()) {
            if (event.name().equals("launch")) {
                bar.accept("launch", event);
            }
            if (event.name().equals("launch") || event.name().equals("init")) {
                bar.accept(
                        event.name().equals("init") ? "running" : "silent", new RankRecord.Event("", event.to(), exit));
            }
        }
        rank.events().stream()
                .filter(event -> event.name().equals("fence"))
                .sorted(Comparator.comparingLong(event -> event.from() - event.to()))
                .limit(MOST_FENCES_A_ROW)
                .forEach(fence -> bar.accept("fence", fence));
        return bars.toString();
    }

    private static String nameOf(RankRecord rank) {
        return (rank.step() == 0 ? "" : "step " + rank.step() + ", ") + "rank " + rank.rank() + " on " + rank.host();
    }

    /** The rank that came last to the meeting where the others waited longest. */
    private record Straggler(RankRecord rank, long nanos) {
        /** The meetings are init and each fence, matched by their order in each rank of a step. */
        static Optional<Straggler> among(List<RankRecord> records) {
            Straggler worst = null;
            for (List<RankRecord> step : records.stream()
                    .collect(Collectors.groupingBy(RankRecord::step))
                    .values()) {
                List<List<RankRecord.Event>> meetings = step.stream()
                        .map(rank -> rank.events().stream()
                                .filter(event -> event.name().equals("init")
                                        || event.name().equals("fence"))
                                .toList())
                        .toList();
                int most = meetings.stream().mapToInt(List::size).max().orElse(0);
                for (int meeting = 0; meeting < most; meeting++) {
                    Straggler last = lastTo(meeting, step, meetings);
                    worst = worst == null || last.nanos() > worst.nanos() ? last : worst;
                }
            }
            return Optional.ofNullable(worst).filter(each -> each.nanos() > 0);
        }

        /** One that never came counts from its exit. */
        private static Straggler lastTo(int meeting, List<RankRecord> step, List<List<RankRecord.Event>> meetings) {
            long first = Long.MAX_VALUE;
            long last = Long.MIN_VALUE;
            RankRecord latest = step.get(0);
            for (int index = 0; index < step.size(); index++) {
                List<RankRecord.Event> all = step.get(index).events();
                boolean came = meeting < meetings.get(index).size();
                long arrival = (came ? meetings.get(index).get(meeting) : all.get(all.size() - 1)).from();
                first = came ? Math.min(first, arrival) : first;
                if (arrival > last) {
                    last = arrival;
                    latest = step.get(index);
                }
            }
            return new Straggler(latest, last - first);
        }
    }
}
