package dev.wireup.agent.node;

import dev.wireup.agent.step.Message;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Notices a wait that PMI does not show. In {@code MPI_Init}, MPICH 5 and MVAPICH meet the node's other ranks in shared
 * memory, and spin for ever if one never comes. Just before that they ask for a key that nothing else asks for.
 */
final class InitRendezvous {
    private final List<LocalRank> ranks;
    private final Consumer<Message> toRoot;
    private boolean begun;
    private int program;
    private boolean begunOverPmix;
    private @Nullable LocalRank socketless;
    private @Nullable LocalRank absentee;

    InitRendezvous(List<LocalRank> ranks, Consumer<Message> toRoot) {
        this.ranks = ranks;
        this.toRoot = toRoot;
    }

    void onGet(LocalRank asker, String key) {
        if ((!begun || asker.program() > program) && key.equals(JobAttributes.TOPOLOGY_KEY)) {
            begun = true;
            program = asker.program();
            ranks.forEach(this::onDeparted);
            check();
        }
    }

    /** libpmix holds a fence back until every local rank is in it, and tells nobody. */
    void onPmixClient() {
        if (!begunOverPmix) {
            begunOverPmix = true;
            check();
        }
    }

    boolean hasBegun() {
        return begun || begunOverPmix;
    }

    void onUnusedSocketClosed(LocalRank rank) {
        socketless = rank;
        check();
    }

    void onDeparted(LocalRank rank) {
        if (absentee == null && (rank.hasNeverJoined() || (rank.program() < program && rank.isGoneFor(program)))) {
            absentee = rank;
            check();
        }
    }

    private void check() {
        LocalRank missed = absentee == null && begun ? socketless : absentee;
        if ((begun || begunOverPmix) && missed != null) {
            toRoot.accept(new Message.Missed(missed.rank(), "in MPI_Init"));
        }
    }
}
