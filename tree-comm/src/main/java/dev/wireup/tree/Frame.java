package dev.wireup.tree;

import java.time.Duration;
import java.util.List;

/** What crosses a link. A contact is the network's own spelling of where a member listens. */
public sealed interface Frame {
    int MAX_PAYLOAD_BYTES = 160 << 20;

    /** The most that a gather's parts may take of that. The margin is for its name and recipients. */
    int MAX_GATHERED_BYTES = MAX_PAYLOAD_BYTES - (1 << 20);

    default Lane lane() {
        return Lane.CONTROL;
    }

    /** Either way: I am alive. */
    record Ping() implements Frame {}

    /** To the root, first of all. */
    record Register(String name) implements Frame {}

    /** The root's answer, at once. */
    record Welcome(int member, Shape shape, Duration timeout, PortRange ports) implements Frame {
        public Welcome(int member, Shape shape, Duration timeout) {
            this(member, shape, timeout, PortRange.ANY);
        }
    }

    /** The root will not have this node, or not any more. */
    record Refusal(String reason) implements Frame {}

    /** From the root, once the parent is in the tree. With an empty contact, the parent is the root. */
    record Place(byte[] contact) implements Frame {}

    /** To the parent. With an empty contact, the member takes no children. */
    record Attach(int member, byte[] contact) implements Frame {}

    /** From the root, and on through the subtree: you are in the tree, so repeat what has not been answered. */
    record Resume() implements Frame {}

    /** A member's envelope on its way to the root. */
    record Up(int member, int sequence, Envelope envelope) implements Frame {
        @Override
        public Lane lane() {
            return envelope.lane();
        }
    }

    /** The root's envelope on its way to some members. Each parent divides them among its children. */
    record Down(List<Addressee> addressees, Envelope envelope) implements Frame {
        @Override
        public Lane lane() {
            return envelope.lane();
        }
    }

    /** One member, and the envelope's number among those that it gets. */
    record Addressee(int member, int sequence) {}

    /** Either way, between the root and this member: every envelope of that lane before {@code next} has come. */
    record Receipt(int member, Lane of, int next) implements Frame {}

    /**
     * Up: some members' parts of a gather. With no parts, it says that the sender waits in the gather.
     *
     * @param repeated sent again after a change of parent, so its result may have been lost too
     */
    record Contribution(int channel, GatherId id, RangeSet participants, int sender, List<Part> parts, boolean repeated)
            implements Frame {}

    /** What one member gives to a gather. */
    record Part(int member, byte[] bytes) {}

    /** Down: the parts of a gather, end to end in the order of their members. */
    record Result(int channel, GatherId id, RangeSet recipients, byte[] data) implements Frame {}
}
