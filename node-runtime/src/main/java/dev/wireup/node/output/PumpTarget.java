package dev.wireup.node.output;

import java.nio.ByteBuffer;

/** Where a pump puts what it has read. Its pump's thread only. */
interface PumpTarget {
    int NO_STREAM = -1;

    /** Those that remain in the buffer, which it may move. They stay as they are until {@link #flush} returns. */
    void add(StreamRoute route, ByteBuffer bytes);

    /** Passes on what has been added, and waits as long as the reader takes. */
    void flush();

    /** Whether the last bytes that went where this stream's go were its own, and not the end of a line. */
    boolean isInLineOf(StreamRoute route);

    /** Whether nothing of this stream can be written any more. */
    default boolean isBroken(StreamRoute route) {
        return false;
    }

    /** Whether it can take more than a usual pipe holds at once. */
    default boolean takesFloods() {
        return false;
    }

    /** The last call. */
    default void close() {}
}
