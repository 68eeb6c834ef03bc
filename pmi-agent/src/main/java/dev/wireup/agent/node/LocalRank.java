package dev.wireup.agent.node;

import dev.wireup.agent.step.Departure;
import org.jspecify.annotations.Nullable;

/** One of this node's ranks, and how far it has come. Agent thread only. */
public final class LocalRank {
    private final int rank;
    private final int appnum;
    private boolean initialised;
    private @Nullable Departure departure;

    public LocalRank(int rank, int appnum) {
        this.rank = rank;
        this.appnum = appnum;
    }

    public int rank() {
        return rank;
    }

    int appnum() {
        return appnum;
    }

    boolean isInitialised() {
        return initialised;
    }

    void initialise() {
        initialised = true;
    }

    boolean hasNeverJoined() {
        return departure == Departure.NEVER_JOINED;
    }

    boolean hasDeparted() {
        return departure != null;
    }

    /** The rank makes no more requests. The first call settles how, and later calls repeat it. */
    Departure depart(boolean finalizing) {
        if (departure == null) {
            Departure silently = initialised ? Departure.VANISHED : Departure.NEVER_JOINED;
            departure = finalizing ? Departure.FINALIZED : silently;
        }
        return departure;
    }
}
