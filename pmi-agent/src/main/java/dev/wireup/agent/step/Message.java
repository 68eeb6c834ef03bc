package dev.wireup.agent.step;

import dev.wireup.protocol.Request;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.RangeSet;
import java.util.List;

/** What a node and the root say to each other, gathers aside. A question gets an {@link Answer}. */
public sealed interface Message {
    /** Up, first of all: these are my ranks. */
    record Join(String host, RangeSet ranks) implements Message {}

    /** Up: the rank's program makes no more requests. It has entered these open rounds, and will enter no other. */
    record Left(int rank, Departure departure, List<GatherId> entered) implements Message {}

    /** Up: the rank's process has ended. */
    record Exited(int rank, Exit exit, Departure departure) implements Message {}

    /** Up: a rank has left while others wait for it outside any round. The place continues "waiting for it ...". */
    record Missed(int rank, String place) implements Message {}

    /** Up: all of my ranks have. */
    record Reached(Stage stage) implements Message {}

    /** Up: a cause that the node has seen. Down: the cause that the root has chosen, even to a node that is late. */
    record Failed(Failure failure) implements Message {}

    /** Down: the node has joined. */
    record Welcome(boolean directModex, SpawnContext spawnContext) implements Message {}

    /** Down: the node's ranks do not fit the step. */
    record Rejected(String reason) implements Message {}

    /** Down: every rank has a node. */
    record Complete(Layout layout) implements Message {}

    /** Down, in a step that outlives its ranks: after the welcome and after each loss, all that are lost so far. */
    record Lost(OnLoss rule, RangeSet ranks) implements Message {}

    /** Down: no round of this collective will ever end, since it needs a rank that is lost. */
    record Broken(String collective) implements Message {}

    /** Down: the root wants nothing more of this node, which may now go. */
    record Dismissed() implements Message {}

    /** A question. Up: what only the root can serve. Down: another step's get. */
    record Query(int rank, Operation operation, String subject, String detail) implements Message {}

    /** What a {@link Query} asks for. Its subject is a service, with a port, or a kvsname, with a key. */
    enum Operation {
        PUBLISH,
        LOOKUP,
        UNPUBLISH,
        CONNECT,
        GET
    }

    /** A question up, for the child's kvsname. */
    record Spawn(int rank, Request.Spawn request) implements Message {}

    /** A question up, and on to the value's node. It is refused if the value was replaced several fences ago. */
    record Fetch(KeyVersion put) implements Message {}

    /** A question up: my ranks have given up on this round. Granted, the round waits for them again. */
    record Withdrawal(GatherId round) implements Message {}

    /** A question down, for the ranks that are in this round. */
    record WhoHasArrived(GatherId round) implements Message {}

    /** A question down, for the ranks that are dying. Their exits may have been reported already. */
    record WhoIsDying() implements Message {}
}
