package dev.wireup.supervisor.report;

import dev.wireup.stepd.watch.RankRecord;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** The rank that came last to the meeting where the others waited longest. */
record Straggler(RankRecord rankRecord, long nanos) {
    /** The meetings are init and each fence, matched by their order in each rank of a step. */
    static Optional<Straggler> among(List<RankRecord> records) {
        Straggler worst = null;
        for (List<RankRecord> step : records.stream()
                .collect(Collectors.groupingBy(RankRecord::step))
                .values()) {
            List<List<RankRecord.Event>> meetings = step.stream()
                    .map(rankRecord -> rankRecord.events().stream()
                            .filter(event ->
                                    event.name().equals("init") || event.name().equals("fence"))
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
