package dev.wireup.tree;

import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/**
 * The top of the tree. It numbers members as they connect and routes their frames by step, so the same links can carry
 * several steps. Agent thread only.
 */
public final class TreeRoot {
    private final Map<Integer, Link> members = new LinkedHashMap<>();
    private final Map<Integer, Step> steps = new HashMap<>();
    private int nextMember;

    /** Hears from the members about one step. */
    public interface Listener {
        void onMessage(int member, byte[] payload);

        /** A gather has begun and is not complete. */
        void onGatherOpened(GatherId id);

        void onMemberGone(int member, String reason);
    }

    /** Frames for a step that has not been opened are dropped. */
    public Step open(int id, Listener listener) {
        var step = new Step(id, listener);
        steps.put(id, step);
        return step;
    }

    /** Takes an authenticated link as a new member's. */
    public Link.Receiver adopt(Link link) {
        int member = nextMember++;
        members.put(member, link);
        return new Link.Receiver() {
            @Override
            public void onFrame(Frame frame) {
                Step step = steps.get(frame.step());
                try {
                    if (step != null) {
                        step.receive(member, frame);
                    }
                } catch (MalformedFrame e) {
                    link.close();
                    onClosed(String.valueOf(e.getMessage()));
                }
            }

            @Override
            public void onClosed(String reason) {
                members.remove(member);
                for (Step step : steps.values()) {
                    step.listener.onMemberGone(member, reason);
                }
            }
        };
    }

    /** One step's messages and gathers. */
    public final class Step {
        private final int id;
        private final Listener listener;
        private final Map<GatherId, Gather> gathers = new LinkedHashMap<>();

        private Step(int id, Listener listener) {
            this.id = id;
            this.listener = listener;
        }

        public void send(int member, byte[] payload) {
            sendFrame(member, new Frame(Frame.Kind.MESSAGE, id, payload));
        }

        public void broadcast(byte[] payload) {
            var frame = new Frame(Frame.Kind.MESSAGE, id, payload);
            for (Link link : members.values()) {
                link.send(frame);
            }
        }

        /** The gathers that some member waits in, oldest first. */
        public Set<GatherId> openGathers() {
            return Collections.unmodifiableSet(gathers.keySet());
        }

        private void sendFrame(int member, Frame frame) {
            Link link = members.get(member);
            if (link != null) {
                link.send(frame);
            }
        }

        private void receive(int member, Frame frame) {
            switch (frame.kind()) {
                case MESSAGE -> listener.onMessage(member, frame.payload());
                case ANNOUNCEMENT, CONTRIBUTION -> gather(member, frame);
                case RESULT -> throw new MalformedFrame("it sent a result up the tree");
            }
        }

        private void gather(int member, Frame frame) {
            var payload = new PayloadReader(frame.payload());
            GatherId gatherId = GatherId.read(payload);
            BitSet participants = BitSet.valueOf(payload.bytes());
            Gather open = gathers.get(gatherId);
            Gather gather = open == null ? new Gather(participants) : open;
            if (frame.kind() == Frame.Kind.CONTRIBUTION) {
                gather.add(member, payload.bytes());
            }
            if (gather.isComplete()) {
                gathers.remove(gatherId);
                release(gatherId, gather);
            } else if (open == null) {
                gathers.put(gatherId, gather);
                listener.onGatherOpened(gatherId);
            }
        }

        private void release(GatherId gatherId, Gather gather) {
            PayloadWriter payload = gatherId.writeTo(new PayloadWriter());
            for (byte[] part : gather.parts().values()) {
                payload.bytes(part);
            }
            var result = new Frame(Frame.Kind.RESULT, id, payload.toBytes());
            for (int member : gather.parts().keySet()) {
                sendFrame(member, result);
            }
        }
    }
}
