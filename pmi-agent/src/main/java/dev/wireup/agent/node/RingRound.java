package dev.wireup.agent.node;

import static java.util.Objects.requireNonNull;

import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.RangeSet;
import java.util.HashMap;
import java.util.Map;

/** A round in which every rank of the step hands a value to each of its two neighbours. */
final class RingRound extends Round {
    private final Map<Integer, Request.Ring> offers = new HashMap<>();

    RingRound(GatherId id, RangeSet localRanks) {
        super(id, localRanks);
    }

    void offer(int rank, Request.Ring request) {
        offers.put(rank, request);
    }

    @Override
    byte[] part(int participants, int nodes) {
        var out = new PayloadWriter();
        offers.forEach((rank, offer) -> out.number(rank).text(offer.left()).text(offer.right()));
        return out.toBytes();
    }

    @Override
    void finish(byte[] parts) {
        var in = new PayloadReader(parts);
        while (in.hasMore()) {
            offers.put(in.number(), new Request.Ring(in.text(), in.text()));
        }
        int size = offers.size();
        for (PendingRequest pending : arrived) {
            int rank = pending.rank().rank();
            Request.Ring before = requireNonNull(offers.get((rank + size - 1) % size));
            Request.Ring after = requireNonNull(offers.get((rank + 1) % size));
            pending.answer().accept(new Reply.Neighbours(rank, /* left= */ before.right(), /* right= */ after.left()));
        }
    }
}
