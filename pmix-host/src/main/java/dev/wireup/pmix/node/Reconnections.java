package dev.wireup.pmix.node;

import dev.wireup.tree.Timers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Lets a step's clients on this node connect again only together, as they do for MPI Sessions in a row. libpmix takes a
 * client that disconnects out of every open fence, even if it has finalized. So a quick client's next fence would end
 * without a slow one, which would then wait for ever. Agent thread only.
 */
final class Reconnections {
    /** Some clients never connect again. This is below the 4 s after which a client gives up on its connection. */
    static final Duration LONGEST_WAIT = Duration.ofSeconds(3);

    private final Timers timers;
    private final Map<Integer, Integer> connectionsOfRank = new HashMap<>();
    private final Map<Integer, Held> heldByConnection = new HashMap<>();

    private record Held(List<Runnable> admissions, Timers.Timer deadline) {}

    Reconnections(Timers timers) {
        this.timers = timers;
    }

    /** Runs {@code admit} once no client is still at the connection before this rank's new one. */
    void onConnected(int rank, Runnable admit) {
        int connection = connectionsOfRank.merge(rank, 1, Integer::sum);
        if (connection > 1 && connectionsOfRank.containsValue(connection - 1)) {
            heldByConnection
                    .computeIfAbsent(
                            connection,
                            unused -> new Held(
                                    new ArrayList<>(), timers.schedule(LONGEST_WAIT, () -> release(connection))))
                    .admissions()
                    .add(admit);
        } else {
            release(connection);
            admit.run();
        }
    }

    private void release(int connection) {
        Held held = heldByConnection.remove(connection);
        if (held != null) {
            held.deadline().cancel();
            held.admissions().forEach(Runnable::run);
        }
    }
}
