package dev.wireup.tree;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** One node's place in the tree. Agent thread only. */
public final class TreeMember implements Link.Receiver {
    private final Link parent;
    private final Listener listener;

    /** Hears from the root. */
    public interface Listener {
        void onMessage(int step, byte[] payload);

        /** Every participant gets the same parts in the same order, its own among them. */
        void onGathered(GatherId id, List<byte[]> parts);

        void onRootLost(String reason);
    }

    public TreeMember(Link parent, Listener listener) {
        this.parent = parent;
        this.listener = listener;
    }

    public void sendToRoot(int step, byte[] payload) {
        parent.send(new Frame(Frame.Kind.MESSAGE, step, payload));
    }

    /** Tells the root that this member waits in a gather. Only before {@link #contribute}, which says so too. */
    public void announce(GatherId id, BitSet participants) {
        byte[] payload = id.write().bytes(participants.toByteArray()).toBytes();
        parent.send(new Frame(Frame.Kind.ANNOUNCEMENT, id.step(), payload));
    }

    public void contribute(GatherId id, BitSet participants, byte[] part) {
        byte[] payload =
                id.write().bytes(participants.toByteArray()).bytes(part).toBytes();
        parent.send(new Frame(Frame.Kind.CONTRIBUTION, id.step(), payload));
    }

    public void leave() {
        parent.close();
    }

    @Override
    public void onFrame(Frame frame) {
        try {
            switch (frame.kind()) {
                case MESSAGE -> listener.onMessage(frame.step(), frame.payload());
                case RESULT -> receiveResult(frame);
                case ANNOUNCEMENT, CONTRIBUTION -> throw new MalformedFrame("it sent a gather down the tree");
            }
        } catch (MalformedFrame e) {
            parent.close();
            onClosed(String.valueOf(e.getMessage()));
        }
    }

    @Override
    public void onClosed(String reason) {
        listener.onRootLost(reason);
    }

    private void receiveResult(Frame frame) {
        var payload = new PayloadReader(frame.payload());
        GatherId id = GatherId.read(frame.step(), payload);
        var parts = new ArrayList<byte[]>();
        while (payload.hasMore()) {
            parts.add(payload.bytes());
        }
        listener.onGathered(id, parts);
    }
}
