package dev.wireup.agent.node;

import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.RankSet;
import dev.wireup.protocol.Reply;
import dev.wireup.tree.GatherId;
import java.util.List;

/** A round after which each member can get what the others put before it. */
final class FenceRound extends Round {
    private final KeyValueStore store;
    private final Reply released;
    private long sharedWithAll;

    FenceRound(GatherId id, RankSet members, RankSet localRanks, KeyValueStore store, int tag) {
        super(id, members, localRanks);
        this.store = store;
        released = new Reply.Released(tag);
    }

    @Override
    byte[] part(int participants, int nodes) {
        // What a group fence carries must go out again, for the nodes outside the group.
        sharedWithAll = participants == nodes ? store.mark() : 0;
        return participants == 1 ? new byte[0] : store.exportUnshared();
    }

    @Override
    void absorb(List<byte[]> parts) throws LimitExceeded {
        for (byte[] part : parts) {
            store.merge(part);
        }
        store.sharedWithAll(sharedWithAll);
    }

    @Override
    Reply replyFor(int rank) {
        return released;
    }
}
