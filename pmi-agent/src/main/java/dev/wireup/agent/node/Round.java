package dev.wireup.agent.node;

import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.protocol.Reply;
import dev.wireup.tree.Frame;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.HeapLimit;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Timers;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The local ranks' share of one round of a collective. It remembers who is still awaited, not how many. */
abstract class Round {
    /** On its way up, a part is in memory several times over. */
    private static final HeapLimit MAX_PART_BYTES = HeapLimit.of(Frame.MAX_GATHERED_BYTES, 8);

    final GatherId id;
    final List<PendingRequest> arrived = new ArrayList<>();
    /** Whether the root has this node's part, or soon will. */
    boolean contributed;
    /** What is to happen next if the round has not ended by then. */
    Timers.Timer timer = () -> {};

    private final Set<Integer> awaited = new HashSet<>();

    Round(GatherId id, RangeSet localMembers) {
        this.id = id;
        for (int rank = localMembers.lowest(); rank >= 0; rank = localMembers.after(rank)) {
            awaited.add(rank);
        }
    }

    /** What this node gives to the gather, which spans {@code participants} of the {@code nodes} of its steps. */
    abstract byte[] part(int participants, int nodes) throws LimitExceeded;

    /** Takes every part, end to end, and lets the ranks go on. */
    abstract void finish(byte[] parts) throws LimitExceeded;

    static void requireRoomFor(long partBytes) throws LimitExceeded {
        if (MAX_PART_BYTES.isPassedBy(partBytes)) {
            throw new LimitExceeded("exceeded " + MAX_PART_BYTES.describeBytes() + " for a node's data in one fence");
        }
    }

    final boolean awaits(int rank) {
        return awaited.contains(rank);
    }

    final void arrive(PendingRequest pending) {
        awaited.remove(pending.rank().rank());
        arrived.add(pending);
    }

    /** It will never end. */
    final void refuse() {
        timer.cancel();
        for (PendingRequest pending : arrived) {
            pending.rank().wasLastRefusedAFence = true;
            pending.answer().accept(new Reply.Refused("a_member_has_failed"));
        }
    }

    final boolean isFull() {
        return awaited.isEmpty();
    }
}
