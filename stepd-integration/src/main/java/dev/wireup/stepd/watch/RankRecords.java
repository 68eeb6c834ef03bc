package dev.wireup.stepd.watch;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The records of a job's ranks, as the nodes send them. The agent's thread adds them, and any may read them later. */
final class RankRecords {
    /** Beyond these, a rank's fences are left out. */
    private static final int MAX_EVENTS = 2_000_000;

    private final Map<Integer, List<RankRecord>> recordsByMember = new ConcurrentHashMap<>();
    private final Map<Integer, Long> clockShifts = new ConcurrentHashMap<>();
    private long events;

    void add(int member, RankRecord rank) {
        if (events > MAX_EVENTS) {
            rank.events().removeIf(event -> event.name().equals("fence"));
        }
        events += rank.events().size();
        recordsByMember.computeIfAbsent(member, unused -> new ArrayList<>()).add(rank);
    }

    /** What must be added to a time of the member's clock to give the root's. */
    void setClockShift(int member, long nanos) {
        clockShifts.put(member, nanos);
    }

    /** {@code firstIds} has the id of each attempt's step 0. */
    List<List<RankRecord>> byAttempt(List<Integer> firstIds) {
        List<List<RankRecord>> records = firstIds.stream()
                .<List<RankRecord>>map(unused -> new ArrayList<>())
                .toList();
        recordsByMember.forEach((member, own) -> own.forEach(each -> {
            int found = Collections.binarySearch(firstIds, each.step());
            int attempt = found < 0 ? -found - 2 : found;
            records.get(attempt).add(each.shifted(-firstIds.get(attempt), clockShifts.getOrDefault(member, 0L)));
        }));
        records.forEach(attempt ->
                attempt.sort(Comparator.comparingInt(RankRecord::step).thenComparingInt(RankRecord::rank)));
        return records;
    }
}
