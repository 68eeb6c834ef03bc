package dev.wireup.tree.root;

import dev.wireup.tree.Lane;
import dev.wireup.tree.Timers;
import dev.wireup.tree.route.Peer;
import dev.wireup.tree.route.ReliableLane;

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

    private final ReliableLane control;
    private final ReliableLane bulk;

    Member(int id, String name, Peer peer, Timers timers) {
        this.id = id;
        this.name = name;
        this.peer = peer;
        control = new ReliableLane(timers);
        bulk = new ReliableLane(timers);
    }

    ReliableLane lane(Lane lane) {
        return lane == Lane.CONTROL ? control : bulk;
    }

    boolean isAttached() {
        return state == State.BELOW_PARENT || state == State.BELOW_ROOT;
    }
}
