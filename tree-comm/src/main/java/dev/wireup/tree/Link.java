package dev.wireup.tree;

/** One end of an ordered, reliable connection between two nodes. Agent thread only. */
public interface Link {
    /** Never blocks, and never calls a receiver before it returns. A closed link drops the frame. */
    void send(Frame frame);

    /** The other end is told; this end's receiver is not. */
    void close();

    /** Hears from the other end. */
    interface Receiver {
        void onFrame(Frame frame);

        /** The last call. */
        void onClosed(String reason);
    }
}
