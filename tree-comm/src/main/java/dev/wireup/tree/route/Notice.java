package dev.wireup.tree.route;

import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.Lane;
import dev.wireup.tree.Letter;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;

/** What the tree says about itself, as letters of a step of its own, so that none is lost. */
public record Notice(Kind kind, int member, byte[] detail) {
    /** What has happened to the member. */
    public enum Kind {
        /** From its parent. The detail is its contact. */
        ATTACHED,
        /** From its parent. The detail is the reason. */
        DETACHED,
        /** To its ancestors: it and its subtree are no longer below you. */
        PRUNED
    }

    public static Notice read(Letter letter) {
        var in = new PayloadReader(letter.payload());
        return new Notice(in.choice(Kind.values()), in.number(), in.bytes());
    }

    public Letter toLetter() {
        return new Letter(
                ChannelIds.NOTICES,
                Lane.CONTROL,
                new PayloadWriter().choice(kind).number(member).bytes(detail).toBytes());
    }
}
