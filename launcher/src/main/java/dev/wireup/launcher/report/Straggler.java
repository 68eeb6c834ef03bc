package dev.wireup.launcher.report;

import dev.wireup.stepd.watch.RankLife;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** The rank that came last to the meeting where the others waited longest. */
record Straggler(RankLife life, long nanos) {
    /** The meetings are init and each fence, matched by their order in each rank of a step. */
    static Optional<Straggler> among(List<RankLife> lives) {
        Straggler worst = null;
        for (List<RankLife> step :
                lives.stream().collect(Collectors.groupingBy(RankLife::step)).values()) {
            List<List<RankLife.Event>> meetings = step.stream()
                    .map(life -> life.events().stream()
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
    private static Straggler lastTo(int meeting, List<RankLife> step, List<List<RankLife.Event>> meetings) {
        long first = Long.MAX_VALUE;
        long last = Long.MIN_VALUE;
        RankLife latest = step.get(0);
        for (int index = 0; index < step.size(); index++) {
            List<RankLife.Event> all = step.get(index).events();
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
