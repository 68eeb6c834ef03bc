package dev.wireup.agent.node;

import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.protocol.Reply;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.member.MemberGathers;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The local ranks' share of one fence or ring. It remembers who is still awaited, not how many. */
abstract class Round {
    private final GatherId id;
    private final RangeSet members;
    private final Set<Integer> awaited = new HashSet<>();
    private final List<Waiter> arrived = new ArrayList<>();
    private boolean contributed;

    Round(GatherId id, RangeSet members, RangeSet localRanks) {
        this.id = id;
        this.members = members;
        for (int rank = localRanks.lowest(); rank >= 0; rank = localRanks.after(rank)) {
            if (members.contains(rank)) {
                awaited.add(rank);
            }
        }
    }

    /** What this node gives to the gather, which spans {@code participants} of the step's {@code nodes}. */
    abstract byte[] part(int participants, int nodes);

    /** Takes every part, end to end. */
    abstract void absorb(byte[] parts) throws LimitExceeded;

    /** After {@link #absorb}. */
    abstract Reply replyFor(int rank);

    final GatherId id() {
        return id;
    }

    final RangeSet members() {
        return members;
    }

    final List<Waiter> arrived() {
        return arrived;
    }

    final boolean awaits(int rank) {
        return awaited.contains(rank);
    }

    final RangeSet awaited() {
        return RangeSet.of(awaited);
    }

    final void arrive(Waiter waiter) {
        awaited.remove(waiter.rank().rank());
        arrived.add(waiter);
    }

    final void arriveAll() {
        awaited.clear();
    }

    /** Tells the tree what this node can: its part once every local member is in, and until then that it waits. */
    final void report(MemberGathers tree, RangeSet participants, int nodes) {
        if (contributed) {
            return;
        }

        if (isFull()) {
            contributed = true;
            tree.contribute(id, participants, part(participants.size(), nodes));
        } else {
            tree.announce(id, participants);
        }
    }

    final boolean isFull() {
        return awaited.isEmpty();
    }
}
