package dev.wireup.supervisor.status;

import dev.wireup.stepd.stacks.Place;
import dev.wireup.stepd.watch.RankView;
import dev.wireup.supervisor.report.JsonFields;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Ranks of one step that are in the same place.
 *
 * @param remark what the agent knows beside the stack, as in "before MPI_Init"; or empty
 */
record Finding(int step, List<RankView> ranks, Place place, String remark) {
    /** Calls in which a rank waits for particular ranks. In any other, it waits for all, and so says less. */
    private static final Pattern NOT_COLLECTIVE = Pattern.compile(
            "MPI_(Finalize|Abort|[BRS]?[sS]end.*|M?[rR]ecv.*|I?m?[pP]robe|Wait.*|Test.*|Win_(un)?lock.*)");

    /** The lowest is the likeliest to keep the others waiting. */
    enum Suspicion {
        GONE_OR_STOPPED,
        OUTSIDE_MPI,
        WAITS_FOR_SOME,
        WAITS_FOR_ALL
    }

    Suspicion suspicion() {
        return switch (place.activity()) {
            case NO_ANSWER, NOT_STARTED, STOPPED, EXITED -> Suspicion.GONE_OR_STOPPED;
            case BLOCKED, ASLEEP, COMPUTING -> Suspicion.OUTSIDE_MPI;
            case IN_MPI ->
                hasRaised()
                        ? Suspicion.GONE_OR_STOPPED
                        : NOT_COLLECTIVE.matcher(place.call()).matches()
                                ? Suspicion.WAITS_FOR_SOME
                                : Suspicion.WAITS_FOR_ALL;
        };
    }

    /** Whether a Python script has ended by an exception, which is then the place's detail. */
    boolean hasRaised() {
        return place.activity() == Place.Activity.IN_MPI && !place.detail().isEmpty();
    }

    /** Equal while nothing has changed but the line that running ranks were caught on. */
    List<Object> key() {
        return List.of(step, StatusText.numbersOf(ranks).toString(), place.key(), remark);
    }

    String sentence(boolean withHosts) {
        String subject = withHosts
                ? StatusText.describe(ranks)
                : StatusText.numbersOf(ranks).describe("rank");
        return StatusText.nameOfStep(step) + subject + " " + predicate() + (remark.isEmpty() ? "" : ", " + remark);
    }

    JsonFields toFields() {
        return new JsonFields()
                .with("step", step)
                .with("ranks", ranks.stream().map(RankView::rank).toList())
                .with("hosts", ranks.stream().map(RankView::host).distinct().toList())
                .with("activity", place.activity().name().toLowerCase(Locale.ROOT))
                .with("call", orNull(place.call()))
                .with("function", orNull(place.function()))
                .with("source", orNull(place.source()))
                .with("detail", orNull(place.detail()))
                .with("moving", place.moving())
                .with("text", sentence(true));
    }

    private String predicate() {
        String is = ranks.size() == 1 ? "is " : "are ";
        String has = ranks.size() == 1 ? "has " : "have ";
        String detail = place.detail().isEmpty() ? "" : " " + place.detail();
        // Only a stack shows that a rank is not in MPI.
        boolean seen = !place.function().isEmpty() || place.lack().isEmpty();
        String outside = is + (seen ? "outside MPI, " : "") + (place.moving() ? "moving, and just now " : "");
        return switch (place.activity()) {
            case NO_ANSWER -> "cannot be seen, because Wireup gets no answer from there";
            case NOT_STARTED -> has + "not started";
            case EXITED -> has + "gone" + (detail.isEmpty() ? "" : " (" + place.detail() + ")");
            case STOPPED -> is + "stopped" + detail + where();
            case BLOCKED -> outside + "blocked" + detail + where();
            case ASLEEP -> outside + "asleep" + where();
            case COMPUTING -> outside + (seen ? "computing" + where() : "running, in MPI or outside it");
            case IN_MPI ->
                (place.moving() ? is + "moving, and just now" : ranks.size() == 1 ? "waits" : "wait") + where();
        };
    }

    private String where() {
        String code = place.function() + (place.source().isEmpty() ? "" : " (" + place.source() + ")");
        if (place.call().isEmpty()) {
            return code.isEmpty() ? "" : " in " + code;
        } else if (hasRaised()) {
            return " in " + place.call() + ", after " + code + " raised " + place.detail();
        }
        return " in " + place.call() + (code.isEmpty() ? "" : ", called from " + code);
    }

    private static @Nullable String orNull(String text) {
        return text.isEmpty() ? null : text;
    }
}
