package dev.wireup.agent.node;

import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.protocol.Reply;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.RangeSet;
import java.util.Optional;
import java.util.function.Consumer;

/** A fence of PMIx's, in which the library has met the local members already, and has one opaque blob for them all. */
final class BlobRound extends Round {
    private final byte[] blob;
    private final Consumer<Optional<byte[]>> done;

    /** {@code done} gets nothing if the round is withdrawn. */
    BlobRound(GatherId id, RangeSet members, RangeSet localRanks, byte[] blob, Consumer<Optional<byte[]>> done) {
        super(id, members, localRanks);
        this.blob = blob;
        this.done = done;
        arriveAll();
    }

    @Override
    byte[] part(int participants, int nodes) throws LimitExceeded {
        requireRoomFor(blob.length);
        return blob;
    }

    @Override
    void absorb(byte[] parts) {
        done.accept(Optional.of(parts));
    }

    @Override
    Reply replyFor(int rank) {
        return Reply.Simple.DONE;
    }

    void onWithdrawn() {
        done.accept(Optional.empty());
    }
}
