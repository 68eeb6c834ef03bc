package dev.wireup.agent.node;

import dev.wireup.agent.step.Departure;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.Stage;
import dev.wireup.protocol.Request;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One of this node's ranks, and how far it has come. Agent thread only. */
public final class LocalRank {
    long pid;
    Stage stage = Stage.SET_UP;

    boolean exited;
    boolean wasLastRefusedAFence;

    private final int rank;
    private final int appnum;
    private int program;
    private boolean speaksPmix;
    private boolean finalizedPmix;
    private @Nullable Departure departure;

    public LocalRank(int rank, int appnum) {
        this.rank = rank;
        this.appnum = appnum;
    }

    static boolean isGreeting(Request request) {
        return request instanceof Request.Init
                || request instanceof Request.InitAck
                || request instanceof Request.FullInit;
    }

    public int rank() {
        return rank;
    }

    public int appnum() {
        return appnum;
    }

    public boolean isInitialised() {
        return stage.compareTo(Stage.INITIALISED) >= 0;
    }

    /** Or 0, if the embedder has not said. */
    public long pid() {
        return pid;
    }

    void setPmixState(boolean finalized) {
        speaksPmix = true;
        finalizedPmix = finalized;
    }

    public boolean speaksPmix() {
        return speaksPmix;
    }

    /**
     * MPICH aborts at once when the fence of its finalize fails, which must not end the ranks that are still at work.
     * In its init it first asks for the missing values, and the node's other ranks would wait for it for ever.
     */
    Optional<Failure> failureOfStep(Request.Abort abort, String host) {
        return Optional.of(Failure.ofAbort(rank, host, abort))
                .filter(failure -> !wasLastRefusedAFence || failure.kind() != Failure.Kind.LIBRARY_ABORT);
    }

    boolean hasNeverJoined() {
        return departure == Departure.NEVER_JOINED;
    }

    /** Between its init and its finalize, however that ends. Others may then depend on it. */
    boolean isInsideMpi() {
        return isInitialised() && (departure == null ? !finalizedPmix : departure == Departure.VANISHED);
    }

    boolean mayWantPmix() {
        return departure == null && (speaksPmix ? !finalizedPmix : !isInitialised());
    }

    public boolean hasDeparted() {
        return departure != null;
    }

    /** How many MPI programs the rank has finalized and then followed with another. */
    int program() {
        return program;
    }

    /** A script may start another MPI program now. */
    boolean mayReturn() {
        return departure == Departure.FINALIZED && !exited;
    }

    /** Whether it can take no more part in the MPI program of this number. */
    boolean isGoneFor(int number) {
        return program > number || (departure != null && (program == number || !mayReturn()));
    }

    void beginNextProgram() {
        program++;
        departure = null;
        speaksPmix = false;
        finalizedPmix = false;
    }

    /** The rank's program makes no more requests. The first call settles how, and later calls repeat it. */
    Departure depart(boolean finalizing) {
        if (departure == null) {
            Departure silently = isInitialised() ? Departure.VANISHED : Departure.NEVER_JOINED;
            departure = finalizing || finalizedPmix ? Departure.FINALIZED : silently;
        }
        return departure;
    }
}
