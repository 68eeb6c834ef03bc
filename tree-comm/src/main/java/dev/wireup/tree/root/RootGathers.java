package dev.wireup.tree.root;

import static java.util.Objects.requireNonNull;

import dev.wireup.tree.Frame;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.HeapLimit;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.route.Children;
import dev.wireup.tree.route.RoundOrder;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** A channel's gathers at the root, which alone decides that one is complete. Agent thread only. */
public final class RootGathers {
    private static final int MAX_NAMES_BYTES = 128 << 20;
    private static final int ENTRY_BYTES = 160;
    private static final HeapLimit MAX_BYTES = HeapLimit.of(Frame.MAX_GATHERED_BYTES, 4);
    private static final long MAX_RETAINED_BYTES =
            Math.min(Frame.MAX_PAYLOAD_BYTES, Runtime.getRuntime().maxMemory() / 4);

    private final int channel;
    private final Children children;
    private final Listener listener;
    private final Map<String, Integer> dueByName = new HashMap<>();
    private final Map<GatherId, Gather> open = new LinkedHashMap<>();

    /** Results that a member may have missed while its parent went, oldest first. */
    private final Map<GatherId, byte[]> retained = new LinkedHashMap<>();

    /** Results that were dropped for room. There are at most two of a name. */
    private final Set<GatherId> evicted = new HashSet<>();

    private long namesBytes;
    private long retainedBytes;
    private boolean broken;

    /** Hears how the gathers go. */
    public interface Listener {
        /** A gather has begun and is not complete. */
        void onGatherOpened(GatherId id);

        void onGatherClosed(GatherId id);

        /** No gather of the channel will end any more. {@code what} continues the member's name. */
        void onGatherBroken(int member, String what);
    }

    /** One gather. It remembers which members have contributed, not how many. */
    private static final class Gather {
        private final RangeSet participants;
        private final BitSet awaited;
        private final SortedMap<Integer, byte[]> parts = new TreeMap<>();
        private long bytes;

        Gather(RangeSet participants) {
            this.participants = participants;
            awaited = participants.toBits();
        }

        /** A repeated part is skipped. */
        void add(Frame.Part part) {
            if (awaited.get(part.member())) {
                awaited.clear(part.member());
                parts.put(part.member(), part.bytes());
                bytes += part.bytes().length;
            }
        }

        /** Returns false if the member's part has not come. */
        boolean remove(int member) {
            byte[] part = parts.remove(member);
            if (part != null) {
                awaited.set(member);
                bytes -= part.length;
            }
            return part != null;
        }

        byte[] data() {
            ByteBuffer data = ByteBuffer.wrap(new byte[(int) bytes]);
            for (byte[] part : parts.values()) {
                data.put(part);
            }
            return data.array();
        }
    }

    RootGathers(int channel, Children children, Listener listener) {
        this.channel = channel;
        this.children = children;
        this.listener = listener;
    }

    /** The members that have not contributed to an open gather. */
    public RangeSet awaitedIn(GatherId id) {
        return RangeSet.of(requireNonNull(open.get(id)).awaited);
    }

    /**
     * Takes a member's part back, so that the gather waits for it again. Returns false if the gather has ended, or
     * the part is still on its way.
     */
    public boolean withdraw(GatherId id, int member) {
        Gather gather = open.get(id);
        if (gather == null || !gather.remove(member)) {
            return false;
        } else if (gather.parts.isEmpty()) {
            open.remove(id);
            listener.onGatherClosed(id);
        }
        return true;
    }

    void receive(Frame.Contribution contribution) {
        GatherId id = contribution.id();
        if (dueByName.putIfAbsent(id.name(), 0) == null) {
            namesBytes += ENTRY_BYTES + id.name().length();
        }
        int due = dueByName.getOrDefault(id.name(), 0);
        if (namesBytes > MAX_NAMES_BYTES) {
            fail(contribution.sender(), "exceeded the limit of " + (MAX_NAMES_BYTES >> 20) + " MiB for barrier groups");
        }
        if (broken) {
            return;
        }
        switch (RoundOrder.of(id.sequence(), due)) {
            case STALE -> repeatResult(contribution);
            case DUE, NEXT -> add(contribution, due);
            case TOO_EARLY -> fail(contribution.sender(), RoundOrder.complaint(id.sequence(), due));
        }
    }

    private void add(Frame.Contribution contribution, int due) {
        GatherId id = contribution.id();
        Gather known = open.get(id);
        Gather gather = known == null ? new Gather(contribution.participants()) : known;
        open.put(id, gather);
        for (Frame.Part part : contribution.parts()) {
            if (!gather.participants.contains(part.member())) {
                fail(part.member(), "contributed to a collective that it is no member of");
                return;
            }
            gather.add(part);
        }
        if (MAX_BYTES.isPassedBy(gather.bytes)) {
            fail(contribution.sender(), "took a collective past " + MAX_BYTES.describeBytes());
            return;
        }
        release(new GatherId(id.name(), due));
        if (known == null && open.containsKey(id)) {
            listener.onGatherOpened(id);
        }
    }

    /** Ends this round if it is complete, and then the one that was held behind it. */
    private void release(GatherId id) {
        Gather gather = open.get(id);
        if (gather == null || !gather.awaited.isEmpty()) {
            return;
        }
        open.remove(id);
        dueByName.put(id.name(), id.sequence() + 1);
        byte[] data = gather.data();
        children.spread(new Frame.Result(channel, id, gather.participants, data));
        retain(id, data, gather.participants);
        listener.onGatherClosed(id);
        release(new GatherId(id.name(), id.sequence() + 1));
    }

    private void retain(GatherId id, byte[] data, RangeSet participants) {
        // Whoever contributed to this round had the result of the last but one.
        forget(new GatherId(id.name(), id.sequence() - 2));
        if (!areChildren(participants)) {
            while (!retained.isEmpty() && retainedBytes + data.length > MAX_RETAINED_BYTES) {
                GatherId oldest = retained.keySet().iterator().next();
                forget(oldest);
                evicted.add(oldest);
            }
            retained.put(id, data);
            retainedBytes += data.length;
        }
    }

    /** Then no node stands between, and a result is lost only with its member. */
    private boolean areChildren(RangeSet members) {
        for (int member = members.lowest(); member >= 0; member = members.after(member)) {
            if (!children.has(member)) {
                return false;
            }
        }
        return true;
    }

    private void forget(GatherId id) {
        evicted.remove(id);
        byte[] data = retained.remove(id);
        retainedBytes -= data == null ? 0 : data.length;
    }

    private void repeatResult(Frame.Contribution contribution) {
        GatherId id = contribution.id();
        int member = contribution.sender();
        byte[] data = retained.get(id);
        if (contribution.repeated() && data != null) {
            children.sendToward(member, new Frame.Result(channel, id, RangeSet.only(member), data));
        } else if (contribution.repeated() && evicted.contains(id)) {
            fail(member, "missed round " + id.sequence() + " of a collective, which is no longer kept");
        }
    }

    private void fail(int member, String what) {
        if (!broken) {
            broken = true;
            listener.onGatherBroken(member, what);
        }
    }
}
