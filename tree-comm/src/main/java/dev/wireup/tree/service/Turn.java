package dev.wireup.tree.service;

import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.Envelope;
import dev.wireup.tree.Frame;
import dev.wireup.tree.Lane;
import dev.wireup.tree.Shape;

/**
 * One tree's use of a link that outlasts it. A turn starts with the member's {@link Frame.Register}, and ends with
 * {@link #END} from the member, in place of closing. Whatever else ends a turn closes the link.
 */
final class Turn {
    /** No member has the root's number. It is in the bulk lane so that it overtakes nothing. */
    static final Frame END = new Frame.Up(Shape.ROOT, 0, Envelope.message(ChannelIds.TOPOLOGY, Lane.BULK, new byte[0]));

    private Turn() {}

    static boolean isEnd(Frame frame) {
        return frame instanceof Frame.Up up && up.member() == Shape.ROOT;
    }
}
