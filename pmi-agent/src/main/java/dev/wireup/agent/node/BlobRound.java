package dev.wireup.agent.node;

import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.RangeSet;
import java.util.function.Consumer;

/** A round of PMIx's, in which the library has met the local members already, and has one opaque blob for them all. */
final class BlobRound extends Round {
    private final Consumer<byte[]> done;
    private final byte[] blob;

    BlobRound(GatherId id, byte[] blob, Consumer<byte[]> done) {
        super(id, RangeSet.EMPTY);
        this.blob = blob;
        this.done = done;
    }

    @Override
    byte[] part(int participants, int nodes) throws LimitExceeded {
        requireRoomFor(blob.length);
        return blob;
    }

    @Override
    void finish(byte[] parts) {
        done.accept(parts);
    }
}
