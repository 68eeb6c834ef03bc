package dev.wireup.tree;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One node's place in the tree. It routes the root's frames by step. Agent thread only. */
public final class TreeMember implements Link.Receiver {
    private final Link parent;
    private final Map<Integer, Step> steps = new HashMap<>();

    /** Hears from the root about one step. */
    public interface Listener {
        void onMessage(byte[] payload);

        /** Every participant gets the same parts in the same order, its own among them. */
        void onGathered(GatherId id, List<byte[]> parts);

        void onRootLost(String reason);
    }

    public TreeMember(Link parent) {
        this.parent = parent;
    }

    /** Frames for a step that has not been opened are dropped. */
    public Step open(int id, Listener listener) {
        var step = new Step(id, listener);
        steps.put(id, step);
        return step;
    }

    public void leave() {
        parent.close();
    }

    @Override
    public void onFrame(Frame frame) {
        Step step = steps.get(frame.step());
        try {
            if (step != null) {
                step.receive(frame);
            }
        } catch (MalformedFrame e) {
            parent.close();
            onClosed(String.valueOf(e.getMessage()));
        }
    }

    @Override
    public void onClosed(String reason) {
        for (Step step : steps.values()) {
            step.listener.onRootLost(reason);
        }
    }

    /** One step's messages and gathers. */
    public final class Step {
        private final int id;
        private final Listener listener;

        private Step(int id, Listener listener) {
            this.id = id;
            this.listener = listener;
        }

        public void sendToRoot(byte[] payload) {
            parent.send(new Frame(Frame.Kind.MESSAGE, id, payload));
        }

        /** Tells the root that this member waits in a gather. Only before {@link #contribute}, which says so too. */
        public void announce(GatherId gather, BitSet participants) {
            parent.send(new Frame(
                    Frame.Kind.ANNOUNCEMENT, id, header(gather, participants).toBytes()));
        }

        public void contribute(GatherId gather, BitSet participants, byte[] part) {
            parent.send(new Frame(
                    Frame.Kind.CONTRIBUTION,
                    id,
                    header(gather, participants).bytes(part).toBytes()));
        }

        private static PayloadWriter header(GatherId gather, BitSet participants) {
            return gather.writeTo(new PayloadWriter()).bytes(participants.toByteArray());
        }

        private void receive(Frame frame) {
            switch (frame.kind()) {
                case MESSAGE -> listener.onMessage(frame.payload());
                case RESULT -> receiveResult(new PayloadReader(frame.payload()));
                case ANNOUNCEMENT, CONTRIBUTION -> throw new MalformedFrame("it sent a gather down the tree");
            }
        }

        private void receiveResult(PayloadReader payload) {
            GatherId gather = GatherId.read(payload);
            var parts = new ArrayList<byte[]>();
            while (payload.hasMore()) {
                parts.add(payload.bytes());
            }
            listener.onGathered(gather, parts);
        }
    }
}
