package dev.wireup.tree;

import java.util.BitSet;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** The top of the tree: it numbers members as they connect, and completes their gathers. Agent thread only. */
public final class TreeRoot {
    private final Listener listener;
    private final Map<Integer, Link> members = new LinkedHashMap<>();
    private final Map<GatherId, Gather> gathers = new LinkedHashMap<>();
    private int nextMember;

    /** Hears from the members. */
    public interface Listener {
        void onMessage(int member, int step, byte[] payload);

        /** A gather has begun and is not complete. */
        void onGatherOpened(GatherId id);

        void onMemberGone(int member, String reason);
    }

    public TreeRoot(Listener listener) {
        this.listener = listener;
    }

    /** Takes an authenticated link as a new member's. */
    public Link.Receiver adopt(Link link) {
        int member = nextMember++;
        members.put(member, link);
        return new Link.Receiver() {
            @Override
            public void onFrame(Frame frame) {
                try {
                    receive(member, frame);
                } catch (MalformedFrame e) {
                    link.close();
                    onClosed(String.valueOf(e.getMessage()));
                }
            }

            @Override
            public void onClosed(String reason) {
                members.remove(member);
                listener.onMemberGone(member, reason);
            }
        };
    }

    public void send(int member, int step, byte[] payload) {
        send(member, new Frame(Frame.Kind.MESSAGE, step, payload));
    }

    public void broadcast(int step, byte[] payload) {
        var frame = new Frame(Frame.Kind.MESSAGE, step, payload);
        for (Link link : members.values()) {
            link.send(frame);
        }
    }

    /** The gathers that some member waits in, oldest first. */
    public Set<GatherId> openGathers() {
        return Collections.unmodifiableSet(gathers.keySet());
    }

    private void send(int member, Frame frame) {
        Link link = members.get(member);
        if (link != null) {
            link.send(frame);
        }
    }

    private void receive(int member, Frame frame) {
        switch (frame.kind()) {
            case MESSAGE -> listener.onMessage(member, frame.step(), frame.payload());
            case ANNOUNCEMENT, CONTRIBUTION -> gather(member, frame);
            case RESULT -> throw new MalformedFrame("it sent a result up the tree");
        }
    }

    private void gather(int member, Frame frame) {
        var payload = new PayloadReader(frame.payload());
        GatherId id = GatherId.read(frame.step(), payload);
        BitSet participants = BitSet.valueOf(payload.bytes());
        Gather open = gathers.get(id);
        Gather gather = open == null ? new Gather(participants) : open;
        if (frame.kind() == Frame.Kind.CONTRIBUTION) {
            gather.add(member, payload.bytes());
        }
        if (gather.isComplete()) {
            gathers.remove(id);
            release(id, gather);
        } else if (open == null) {
            gathers.put(id, gather);
            listener.onGatherOpened(id);
        }
    }

    private void release(GatherId id, Gather gather) {
        PayloadWriter payload = id.write();
        for (byte[] part : gather.parts().values()) {
            payload.bytes(part);
        }
        var result = new Frame(Frame.Kind.RESULT, id.step(), payload.toBytes());
        for (int member : gather.parts().keySet()) {
            send(member, result);
        }
    }
}
