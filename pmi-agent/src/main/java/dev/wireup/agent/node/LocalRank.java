package dev.wireup.agent.node;

import dev.wireup.agent.step.Departure;
import dev.wireup.agent.step.Stage;
import org.jspecify.annotations.Nullable;

/** One of this node's ranks, and how far it has come. Agent thread only. */
public final class LocalRank {
    private final int rank;
    private final int appnum;
    private long pid;
    private Stage stage = Stage.SET_UP;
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
        return stage.compareTo(Stage.INITIALISED) >= 0;
    }

    /** Or 0, if the host has not said. */
    long pid() {
        return pid;
    }

    void setPid(long given) {
        pid = given;
    }

    Stage stage() {
        return stage;
    }

    void setStage(Stage reached) {
        stage = reached;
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
            Departure silently = isInitialised() ? Departure.VANISHED : Departure.NEVER_JOINED;
            departure = finalizing ? Departure.FINALIZED : silently;
        }
        return departure;
    }
}
