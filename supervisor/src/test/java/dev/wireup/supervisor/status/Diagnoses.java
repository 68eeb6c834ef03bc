package dev.wireup.supervisor.status;

import dev.wireup.stepd.stacks.Place;
import dev.wireup.stepd.watch.RankView;
import dev.wireup.stepd.watch.StepView;
import dev.wireup.tree.RangeSet;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Made-up looks at a job whose ranks 0 and 1 are on a, and the others on b. */
public final class Diagnoses {
    private Diagnoses() {}

    public static Place in(String call) {
        return new Place(Place.Activity.IN_MPI, call, "f", "x.c:1", "", false, "");
    }

    public static Diagnosis of(Place... places) {
        var states = new RankView.State[places.length];
        Arrays.fill(states, RankView.State.INITIALISED);
        return of(step(RangeSet.EMPTY, states), places);
    }

    static Diagnosis of(StepView step, Place... places) {
        var byRank = new HashMap<Integer, Place>();
        for (int rank = 0; rank < places.length; rank++) {
            byRank.put(rank, places[rank]);
        }
        return Diagnosis.of(List.of(step), Map.of(0, byRank));
    }

    static StepView step(RangeSet awaited, RankView.State... states) {
        List<RankView> ranks = IntStream.range(0, states.length)
                .mapToObj(rank -> new RankView(rank, rank < 2 ? "a" : "b", 100 + rank, states[rank], 0))
                .toList();
        return new StepView(0, ranks.size(), ranks, List.of(), awaited, "in a fence", 30_000, true);
    }
}
