package dev.wireup.agent.node;

import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.RankSet;
import dev.wireup.protocol.Reply;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.TreeMember;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** The local ranks' share of one fence or ring. It remembers who is still awaited, not how many. */
abstract class Round {
    private final GatherId id;
    private final RankSet members;
    private final BitSet awaited;
    private final List<Waiter> arrived = new ArrayList<>();
    private boolean contributed;

    Round(GatherId id, RankSet members, RankSet localRanks) {
        this.id = id;
        this.members = members;
        awaited = localRanks.toBits();
        awaited.and(members.toBits());
    }

    /** What this node gives to the gather, which spans {@code participants} of the step's {@code nodes}. */
    abstract byte[] part(int participants, int nodes);

    abstract void absorb(List<byte[]> parts) throws LimitExceeded;

    /** After {@link #absorb}. */
    abstract Reply replyFor(int rank);

    final GatherId id() {
        return id;
    }

    final RankSet members() {
        return members;
    }

    final List<Waiter> arrived() {
        return arrived;
    }

    final boolean awaits(int rank) {
        return awaited.get(rank);
    }

    final void arrive(Waiter waiter) {
        awaited.clear(waiter.rank().rank());
        arrived.add(waiter);
    }

    /** Tells the tree what this node can: its part once every local member is in, and until then that it waits. */
    final void report(TreeMember.Step tree, Layout layout) {
        if (contributed) {
            return;
        }
        BitSet participants = layout.membersWith(members);
        if (isFull()) {
            contributed = true;
            tree.contribute(
                    id,
                    participants,
                    part(participants.cardinality(), layout.nodes().size()));
        } else {
            tree.announce(id, participants);
        }
    }

    final boolean isFull() {
        return awaited.isEmpty();
    }
}
