package dev.wireup.tree.root;

import dev.wireup.tree.Lane;
import dev.wireup.tree.Timers;
import dev.wireup.tree.route.Mail;
import dev.wireup.tree.route.Peer;

/** What the root knows of one member. */
final class Member {
    /** A member only ever moves down this list, so late news about it is easy to tell. */
    enum State {
        /** Its parent is not in the tree yet. */
        WAITING,
        /** It has been told its parent. */
        PLACED,
        /** It is the child of the member that the shape says. */
        BELOW_PARENT,
        /** It is the root's child: by the shape, or because its parent went or could not be reached. */
        BELOW_ROOT,
        GONE
    }

    final int id;
    final String name;
    State state = State.WAITING;
    byte[] contact = {};

    /** Its latest link to the root itself. */
    Peer peer;

    private final Mail control;
    private final Mail bulk;

    Member(int id, String name, Peer peer, Timers timers) {
        this.id = id;
        this.name = name;
        this.peer = peer;
        control = new Mail(timers);
        bulk = new Mail(timers);
    }

    Mail mail(Lane lane) {
        return lane == Lane.CONTROL ? control : bulk;
    }

    boolean isAttached() {
        return state == State.BELOW_PARENT || state == State.BELOW_ROOT;
    }
}
