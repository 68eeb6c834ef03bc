package dev.wireup.agent.node;

import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.protocol.Reply;
import dev.wireup.tree.Frame;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.HeapLimit;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.member.MemberGathers;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The local ranks' share of one fence or ring. It remembers who is still awaited, not how many. */
abstract class Round {
    /** On its way up, a part is in memory several times over. */
    private static final HeapLimit MAX_PART_BYTES = HeapLimit.of(Frame.MAX_GATHERED_BYTES, 8);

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
    abstract byte[] part(int participants, int nodes) throws LimitExceeded;

    /** Takes every part, end to end. */
    abstract void absorb(byte[] parts) throws LimitExceeded;

    /** After {@link #absorb}. */
    abstract Reply replyFor(int rank);

    static void requireRoomFor(long partBytes) throws LimitExceeded {
        if (MAX_PART_BYTES.isPassedBy(partBytes)) {
            throw new LimitExceeded("exceeded " + MAX_PART_BYTES.describeBytes() + " for a node's data in one fence");
        }
    }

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
    final void report(MemberGathers tree, RangeSet participants, int nodes) throws LimitExceeded {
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

    /** The root has given the part back, so the next report sends it again. */
    final void takePartBack() {
        contributed = false;
    }

    final boolean isFull() {
        return awaited.isEmpty();
    }
}
