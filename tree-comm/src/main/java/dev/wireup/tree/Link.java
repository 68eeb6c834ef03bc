package dev.wireup.tree;

/** One end of a connection between two nodes. It loses nothing while it lasts. Agent thread only. */
public interface Link {
    /** Never blocks, and never calls a receiver before it returns. A closed link drops the frame. */
    void send(Frame frame);

    /** The other end is told; this end's receiver is not. */
    void close();

    /** Hears from the other end. */
    interface Receiver {
        /** For a link that has been closed at once. */
        Receiver DEAF = new Receiver() {
            @Override
            public void onFrame(Frame frame) {}

            @Override
            public void onClosed(String reason) {}
        };

        void onFrame(Frame frame);

        /** Part of a frame has come. A large one on a slow network may take longer than a ping is waited for. */
        default void onProgress() {}

        /** In place of {@link #onClosed}, when what crossed has been tampered with. */
        default void onTampered(String reason) {
            onClosed(reason);
        }

        /** The last call. */
        void onClosed(String reason);
    }
}
