package dev.wireup.agent.node;

import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.protocol.Reply;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.RangeSet;

/** A round after which each member can get what the others put before it. */
final class FenceRound extends Round {
    private final KeyValueStore store;
    private final Reply released;
    private boolean spansAllNodes;
    private long mark;

    FenceRound(GatherId id, RangeSet localMembers, KeyValueStore store, int tag) {
        super(id, localMembers);
        this.store = store;
        released = new Reply.Released(tag);
    }

    @Override
    byte[] part(int participants, int nodes) throws LimitExceeded {
        // What a group fence carries must go out again, for the nodes outside the group.
        spansAllNodes = participants == nodes;
        mark = store.mark();
        return participants == 1 ? new byte[0] : store.exportUnshared();
    }

    @Override
    void finish(byte[] parts) throws LimitExceeded {
        store.merge(parts);
        if (spansAllNodes) {
            store.sharedWithAll(mark);
        }
        for (PendingRequest pending : arrived) {
            pending.answer().accept(released);
        }
    }
}
