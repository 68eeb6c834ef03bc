package dev.wireup.tree;

/** The unit that crosses a link. It names its step, because a tree may carry several. */
public record Frame(Kind kind, int step, byte[] payload) {
    public static final int MAX_PAYLOAD_BYTES = 160 << 20;

    /** What the payload is. The order is the wire format. */
    public enum Kind {
        /** Opaque to the tree, in either direction. */
        MESSAGE,
        /** Up: a member has begun a gather and cannot contribute yet. */
        ANNOUNCEMENT,
        /** Up: a member's part of a gather. */
        CONTRIBUTION,
        /** Down: every part of a gather. */
        RESULT
    }
}
