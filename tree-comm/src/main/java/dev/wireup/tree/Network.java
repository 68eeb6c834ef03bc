package dev.wireup.tree;

import java.time.Duration;
import java.util.function.Function;

/** How a member makes links. Agent thread only. */
public interface Network {
    /** Never calls {@code outcome} before it returns. */
    void dialRoot(Duration patience, Outcome outcome);

    /** The same, for another member. */
    void dial(byte[] contact, Duration patience, Outcome outcome);

    /** Before {@link #listen}. A network that has no ports has nothing to do. */
    default void keepTo(PortRange ports) {}

    /** After the root has been reached. Returns this member's contact, or an empty one if it cannot listen. */
    byte[] listen(Function<Link, Link.Receiver> adopter);

    /** Exactly one method is called. */
    interface Outcome {
        Link.Receiver onConnected(Link link);

        void onFailed(String reason);

        /** No address would do, and what answered at one of them has another secret. */
        default void onWrongSecret(String reason) {
            onFailed(reason);
        }
    }
}
