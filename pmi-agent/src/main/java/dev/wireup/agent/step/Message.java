package dev.wireup.agent.step;

import dev.wireup.protocol.Request;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.RangeSet;
import java.util.List;

/** What a node and the root say to each other, gathers aside. */
public sealed interface Message {
    /** Up, first of all: these are my ranks. */
    record Join(String host, RangeSet ranks) implements Message {}

    /** Up: the rank makes no more requests. It has entered these open rounds, and will enter no other. */
    record Left(int rank, Departure departure, List<GatherId> entered) implements Message {}

    /** Up: the rank's process has ended. */
    record Exited(int rank, Exit exit, Departure departure) implements Message {}

    /** Up: a rank has left while others wait for it outside any round. The place continues "waiting for it ...". */
    record Missed(int rank, String place) implements Message {}

    /** Up: what only the root can serve. Down: another step's get. */
    record Query(int id, int rank, Operation operation, String subject, String detail) implements Message {
        public Answer grant(String text) {
            return new Answer(id, true, text);
        }

        public Answer refuse(String reason) {
            return new Answer(id, false, reason);
        }
    }

    /** What a {@link Query} asks for. Its subject is a service, with a port, or a kvsname, with a key. */
    enum Operation {
        PUBLISH,
        LOOKUP,
        UNPUBLISH,
        CONNECT,
        GET
    }

    /** Up: answered like a query, with the child's kvsname. */
    record Spawn(int id, int rank, Request.Spawn request) implements Message {}

    /** Up: all of my ranks have. */
    record Reached(Stage stage) implements Message {}

    /** Up: a cause that the node has seen. Down: the cause that the root has chosen. */
    record Failed(Failure failure) implements Message {}

    /** Down: the node has joined. */
    record Welcome(boolean directModex, Heritage heritage) implements Message {}

    /** Down: the node's ranks do not fit the step. */
    record Rejected(String reason) implements Message {}

    /** Down: every rank has a node. */
    record Complete(Layout layout) implements Message {}

    /** To a query: the value when granted, and otherwise the reason, which is empty for a missing key. */
    record Answer(int id, boolean granted, String text) implements Message {}

    /** Up from the node that wants a value, and down to the node that has it. */
    record Fetch(KeyVersion put) implements Message {}

    /** The way back. A value is not found if it was replaced several fences ago. */
    record Fetched(KeyVersion put, boolean found, String value) implements Message {}

    /** Down: which of your ranks does this round wait for? */
    record RollCall(GatherId round) implements Message {}

    /** Up: these. */
    record Absent(GatherId round, RangeSet ranks) implements Message {}

    /** Down: which of your ranks are dying? */
    record DeathCheck(int id) implements Message {}

    /** Up: these. Their exits may have been reported already. */
    record Dying(int id, RangeSet ranks) implements Message {}

    /** Up: my ranks have given up on this round. Down: it waits for them again. */
    record Withdrawal(GatherId round) implements Message {}

    /** Down: the root has every exit of this node, which may now go. */
    record Dismissed() implements Message {}
}
