package dev.wireup.tree.member;

import dev.wireup.tree.GatherId;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.route.RoundOrder;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A channel's gathers at one member. Each ends once, and those of one name end in order. Agent thread only. */
public final class MemberGathers {
    private final TreeMember.Channel channel;
    private final Listener listener;
    private final Map<String, Integer> dueByName = new HashMap<>();
    private final Map<GatherId, Offer> offers = new LinkedHashMap<>();
    private final Map<GatherId, byte[]> heldResults = new HashMap<>();

    /** Hears how the gathers go. */
    public interface Listener {
        /** Every participant gets the same data, its own part included, and must not change it. */
        void onGathered(GatherId id, byte[] data);

        /** {@code what} continues "the root ...". */
        void onGatherBroken(String what);
    }

    private record Offer(RangeSet participants, byte @Nullable [] part) {}

    MemberGathers(TreeMember.Channel channel, Listener listener) {
        this.channel = channel;
        this.listener = listener;
    }

    /** Tells the root that this member waits in a gather. Only before {@link #contribute}, which says so too. */
    public void announce(GatherId id, RangeSet participants) {
        offers.put(id, new Offer(participants, null));
        sendUnlessTooEarly(id, false);
    }

    public void contribute(GatherId id, RangeSet participants, byte[] part) {
        offers.put(id, new Offer(participants, part));
        sendUnlessTooEarly(id, false);
    }

    /** Once the root has given the part back. The member may contribute to the same gather again. */
    public void withdraw(GatherId id) {
        offers.remove(id);
    }

    void repeatOffers() {
        for (GatherId id : offers.keySet()) {
            sendUnlessTooEarly(id, true);
        }
    }

    void receive(GatherId id, byte[] data) {
        int due = dueByName.getOrDefault(id.name(), 0);
        RoundOrder order = RoundOrder.of(id.sequence(), due);
        Offer offer = offers.get(id);
        if (order == RoundOrder.STALE) {
            return;
        } else if (order == RoundOrder.TOO_EARLY) {
            listener.onGatherBroken(RoundOrder.complaint(id.sequence(), due));
        } else if (offer == null || offer.part() == null) {
            listener.onGatherBroken("ended round " + id.sequence() + " of a collective without this node");
        } else if (order == RoundOrder.NEXT) {
            heldResults.put(id, data);
        } else {
            deliver(id, data);
        }
    }

    private void deliver(GatherId id, byte[] data) {
        var next = new GatherId(id.name(), id.sequence() + 1);
        offers.remove(id);
        dueByName.put(id.name(), next.sequence());
        sendUnlessTooEarly(new GatherId(id.name(), id.sequence() + 2), false);
        listener.onGathered(id, data);
        byte[] held = heldResults.remove(next);
        if (held != null) {
            deliver(next, held);
        }
    }

    private void sendUnlessTooEarly(GatherId id, boolean repeated) {
        Offer offer = offers.get(id);
        if (offer != null
                && RoundOrder.of(id.sequence(), dueByName.getOrDefault(id.name(), 0)) != RoundOrder.TOO_EARLY) {
            channel.contribute(id, offer.participants(), offer.part(), repeated);
        }
    }
}
