package dev.wireup.agent.node;

import dev.wireup.protocol.Reply;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.RangeSet;
import java.util.function.Consumer;

/** A fence of PMIx's, in which the library has met the local members already, and has one opaque blob for them all. */
final class BlobRound extends Round {
    private final byte[] blob;
    private final Consumer<byte[]> done;

    BlobRound(GatherId id, RangeSet members, RangeSet localRanks, byte[] blob, Consumer<byte[]> done) {
        super(id, members, localRanks);
        this.blob = blob;
        this.done = done;
        arriveAll();
    }

    @Override
    byte[] part(int participants, int nodes) {
        return blob;
    }

    @Override
    void absorb(byte[] parts) {
        done.accept(parts);
    }

    @Override
    Reply replyFor(int rank) {
        return Reply.Simple.DONE;
    }
}
