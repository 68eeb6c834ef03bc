package dev.wireup.tree.route;

import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.Envelope;
import dev.wireup.tree.Lane;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;

/** What the tree says about itself, as envelopes on a channel of its own, so that none is lost. */
public record TopologyChange(Kind kind, int member, byte[] detail) {
    /** What has happened to the member. */
    public enum Kind {
        /** From its parent. The detail is its contact. */
        ATTACHED,
        /** From its parent. The detail is the reason. */
        DETACHED,
        /** To its ancestors: it and its subtree are no longer below you. */
        PRUNED
    }

    public static TopologyChange read(Envelope envelope) {
        var in = new PayloadReader(envelope.payload());
        return new TopologyChange(in.choice(Kind.values()), in.number(), in.bytes());
    }

    public Envelope toEnvelope() {
        return Envelope.message(
                ChannelIds.TOPOLOGY,
                Lane.CONTROL,
                new PayloadWriter().choice(kind).number(member).bytes(detail).toBytes());
    }
}
