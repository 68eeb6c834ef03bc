package dev.wireup.agent.node;

import dev.wireup.agent.step.Message;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Notices a wait that PMI does not show. In {@code MPI_Init}, MPICH 5 and MVAPICH meet the node's other ranks in shared
 * memory, and spin for ever if one never comes. Just before that they ask for a key that nothing else asks for.
 */
final class InitRendezvous {
    private static final String TELLTALE_KEY = "PMI_hwloc_xmlfile";

    private boolean begun;
    private @Nullable LocalRank absentee;

    /** The news for the root, if a get of this key shows that a rank is missed. */
    Optional<Message> notice(String key) {
        if (begun || !key.equals(TELLTALE_KEY)) {
            return Optional.empty();
        }
        begun = true;
        return news();
    }

    Optional<Message> onDeparted(LocalRank rank) {
        if (absentee != null || !rank.hasNeverJoined()) {
            return Optional.empty();
        }
        absentee = rank;
        return news();
    }

    private Optional<Message> news() {
        return begun && absentee != null
                ? Optional.of(new Message.Missed(absentee.rank(), "in MPI_Init"))
                : Optional.empty();
    }
}
