package dev.wireup.supervisor.status;

import dev.wireup.stepd.stacks.Place;
import dev.wireup.stepd.watch.RankView;
import dev.wireup.stepd.watch.StepView;
import dev.wireup.supervisor.report.JsonFields;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Where a job's ranks were seen, with those in the same place together and the odd ones out first. */
public final class Diagnosis {
    public static final Diagnosis NONE = new Diagnosis(List.of());

    private static final int MOST_LINES = 20;
    /** What a node can say about its tools, since each may name a process. */
    private static final int MOST_LACKS = 3;

    private final List<Finding> findings;

    private Diagnosis(List<Finding> findings) {
        this.findings = findings;
    }

    /** {@code placesByStep} lacks the ranks that no node has looked at. */
    static Diagnosis of(List<StepView> steps, Map<Integer, Map<Integer, Place>> placesByStep) {
        var alike = new LinkedHashMap<List<Object>, Finding>();
        for (StepView step : steps) {
            Map<Integer, Place> places = placesByStep.getOrDefault(step.number(), Map.of());
            boolean speaksPmi = step.ranks().stream().anyMatch(rank -> hasInitialised(rank.state()));
            for (RankView rank : step.ranks()) {
                Place place = placeOf(rank, places.get(rank.rank()));
                String remark = speaksPmi ? remarkOn(rank, place) : "";
                alike.computeIfAbsent(
                                List.of(step.number(), place.key(), remark),
                                unused -> new Finding(step.number(), new ArrayList<>(), place, remark))
                        .ranks()
                        .add(rank);
            }
        }
        int size = steps.stream().mapToInt(step -> step.ranks().size()).sum();
        return new Diagnosis(alike.values().stream().sorted(oddOnesFirst(size)).toList());
    }

    /** A large majority is last wherever it is. Otherwise ranks that do not wait in MPI come before those that do. */
    private static Comparator<Finding> oddOnesFirst(int size) {
        Predicate<Finding> isMajority = finding -> 3L * finding.ranks().size() > 2L * size
                && (finding.place().activity() == Place.Activity.EXITED
                        || (finding.place().activity() == Place.Activity.IN_MPI && !finding.hasRaised()));
        return Comparator.<Finding, Boolean>comparing(isMajority::test)
                .thenComparing(Finding::suspicion)
                .thenComparing(finding -> finding.ranks().size())
                // One rank that has finalized is odd. Two that have and two that receive may be a crossed receive.
                .thenComparing(finding -> finding.place().call().equals(Place.FINALIZE)
                        != (finding.ranks().size() == 1));
    }

    private static boolean hasInitialised(RankView.State state) {
        return state == RankView.State.INITIALISED
                || state == RankView.State.IN_A_FENCE
                || state == RankView.State.FINALIZED;
    }

    private static Place placeOf(RankView rank, @Nullable Place seen) {
        if (seen == null) {
            return Place.of(
                    switch (rank.state()) {
                        case NOT_STARTED -> Place.Activity.NOT_STARTED;
                        case EXITED -> Place.Activity.EXITED;
                        default -> Place.Activity.NO_ANSWER;
                    },
                    "");
        }
        boolean runs = seen.activity() != Place.Activity.STOPPED && seen.activity() != Place.Activity.EXITED;
        return rank.state() == RankView.State.IN_A_FENCE && runs && seen.call().isEmpty() && !seen.moving()
                ? new Place(Place.Activity.IN_MPI, "a fence", seen.function(), seen.source(), "", false, seen.lack())
                : seen;
    }

    private static String remarkOn(RankView rank, Place place) {
        if (!place.call().isEmpty() || place.activity() == Place.Activity.EXITED) {
            return "";
        }
        return switch (rank.state()) {
            case STARTED -> "before MPI_Init";
            case FINALIZED -> "after MPI_Finalize";
            default -> "";
        };
    }

    public boolean isEmpty() {
        return findings.isEmpty();
    }

    /** Whether a reader would learn nothing new. */
    public boolean isLike(Diagnosis other) {
        return findings.stream()
                .map(Finding::key)
                .toList()
                .equals(other.findings.stream().map(Finding::key).toList());
    }

    /** A line for each place. The last has the ranks that remain, whose hosts would say little. */
    public String text() {
        var text = new StringBuilder();
        int last = findings.size() - 1;
        for (int index = 0; index <= last; index++) {
            Finding finding = findings.get(index);
            if (index < MOST_LINES - 1 || index == last) {
                text.append(finding.sentence(
                                index == 0 || index < last || finding.ranks().size() == 1))
                        .append('\n');
            } else if (index == last - 1) {
                text.append("(--json has ").append(last - MOST_LINES + 1).append(" more places)\n");
            }
        }
        lacks().forEach(lack -> text.append(lack).append('\n'));
        return isEmpty() ? "no rank runs yet, or any more\n" : text.toString();
    }

    public JsonFields toFields() {
        return new JsonFields()
                .with("groups", findings.stream().map(Finding::toFields).toList())
                .with("notes", lacks());
    }

    private List<String> lacks() {
        var ranksByLack = new LinkedHashMap<String, List<RankView>>();
        findings.forEach(finding -> ranksByLack
                .computeIfAbsent(finding.place().lack(), unused -> new ArrayList<>())
                .addAll(finding.ranks()));
        ranksByLack.remove("");
        return ranksByLack.entrySet().stream()
                .limit(MOST_LACKS)
                .map(lack -> "not all can be seen of " + StatusText.describe(lack.getValue()) + ": " + lack.getKey())
                .toList();
    }
}
