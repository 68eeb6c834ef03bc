package dev.wireup.agent.node;

import dev.wireup.agent.step.Message;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Notices a wait that PMI does not show. In {@code MPI_Init}, MPICH 5 and MVAPICH meet the node's other ranks in shared
 * memory, and spin for ever if one never comes. Just before that they ask for a key that nothing else asks for.
 */
final class InitRendezvous {
    /** MPICH 4 and Intel MPI announce their shared memory under it, and go on to meet there even if the fence fails. */
    private static final String FIRST_BROADCAST = "-bcast-1-";

    /** In a step that goes on without its lost ranks. In any other, the fence itself shows the wait. */
    boolean fencesMayFail;

    private final List<LocalRank> ranks;
    private final Consumer<Message> toRoot;
    /** How often each rank has connected over PMIx, which it does anew for each MPI program that it runs. */
    private final Map<LocalRank, Integer> connections = new HashMap<>();

    private boolean begun;
    private int program;
    private int mostConnections;
    private @Nullable LocalRank socketless;
    private @Nullable LocalRank absentee;

    InitRendezvous(List<LocalRank> ranks, Consumer<Message> toRoot) {
        this.ranks = ranks;
        this.toRoot = toRoot;
    }

    void onGet(LocalRank asker, String key) {
        if (key.equals(JobAttributes.TOPOLOGY_KEY)) {
            begin(asker);
        }
    }

    void onPut(LocalRank putter, String key) {
        if (fencesMayFail && key.startsWith(FIRST_BROADCAST)) {
            begin(putter);
        }
    }

    private void begin(LocalRank first) {
        if (!begun || first.program() > program) {
            begun = true;
            program = first.program();
            ranks.forEach(this::onDeparted);
            check();
        }
    }

    /** libpmix holds a fence back until every local rank is in it, and tells nobody. */
    void onPmixClient(LocalRank rank) {
        if (connections.merge(rank, 1, Integer::sum) > mostConnections) {
            mostConnections++;
            check();
            ranks.forEach(this::onDeparted);
        }
    }

    boolean hasBegun() {
        return begun || mostConnections > 0;
    }

    void onUnusedSocketClosed(LocalRank rank) {
        socketless = rank;
        check();
    }

    void onDeparted(LocalRank rank) {
        if (absentee == null && (rank.hasNeverJoined() || hasRunFewerPrograms(rank))) {
            absentee = rank;
            check();
        }
    }

    private boolean hasRunFewerPrograms(LocalRank rank) {
        return (rank.program() < program && rank.isGoneFor(program))
                || (rank.exited && connections.getOrDefault(rank, mostConnections) < mostConnections);
    }

    private void check() {
        LocalRank missed = absentee == null && begun ? socketless : absentee;
        if (hasBegun() && missed != null) {
            toRoot.accept(new Message.Missed(missed.rank(), "in MPI_Init"));
        }
    }
}
