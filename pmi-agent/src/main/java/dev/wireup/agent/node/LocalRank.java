package dev.wireup.agent.node;

import dev.wireup.agent.step.Departure;
import dev.wireup.agent.step.Message;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One of this node's ranks, and how far it has come. Agent thread only. */
public final class LocalRank {
    private final int rank;
    private final int appnum;
    private boolean initialised;
    private @Nullable Departure departure;
    private boolean departureReported;
    private int openRounds;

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

    void enterRound() {
        openRounds++;
    }

    void leaveRound() {
        openRounds--;
    }

    /**
     * The news of the departure, once. It is held while a round that the rank entered is open, so the root can take
     * any open round with a departed member for one that will never end.
     */
    Optional<Message> takeDepartureNews() {
        if (departure == null || departureReported || openRounds > 0) {
            return Optional.empty();
        }
        departureReported = true;
        return Optional.of(new Message.Left(rank, departure));
    }
}
