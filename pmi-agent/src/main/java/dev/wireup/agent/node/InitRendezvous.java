package dev.wireup.agent.node;

import dev.wireup.agent.step.Message;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Notices a wait that PMI does not show. In {@code MPI_Init}, MPICH 5 and MVAPICH meet the node's other ranks in shared
 * memory, and spin for ever if one never comes. Just before that they ask for a key that nothing else asks for.
 */
final class InitRendezvous {
    private static final String TELLTALE_KEY = "PMI_hwloc_xmlfile";

    private final Consumer<Message> toRoot;
    private boolean begun;
    private @Nullable LocalRank absentee;

    InitRendezvous(Consumer<Message> toRoot) {
        this.toRoot = toRoot;
    }

    void onGet(String key) {
        if (!begun && key.equals(TELLTALE_KEY)) {
            begun = true;
            check();
        }
    }

    void onDeparted(LocalRank rank) {
        if (absentee == null && rank.hasNeverJoined()) {
            absentee = rank;
            check();
        }
    }

    private void check() {
        if (begun && absentee != null) {
            toRoot.accept(new Message.Missed(absentee.rank(), "in MPI_Init"));
        }
    }
}
