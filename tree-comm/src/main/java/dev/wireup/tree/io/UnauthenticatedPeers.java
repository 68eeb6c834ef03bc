package dev.wireup.tree.io;

import dev.wireup.tree.Timers;
import java.io.Closeable;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Connections that have not said who they are. Both their number and their time are bounded. Agent thread only. */
public final class UnauthenticatedPeers<C extends Closeable> {
    private static final Duration TIME = Duration.ofSeconds(30);

    private final Timers timers;
    private final int capacity;
    private final Map<C, Timers.Timer> waiting = new LinkedHashMap<>();

    public UnauthenticatedPeers(Timers timers, int capacity) {
        this.timers = timers;
        this.capacity = capacity;
    }

    /** When full, the oldest goes: a real peer speaks at once, so silent strangers cannot lock it out. */
    public void admit(C connection) {
        if (waiting.size() >= capacity) {
            expel(waiting.keySet().iterator().next());
        }
        waiting.put(connection, timers.schedule(TIME, () -> expel(connection)));
    }

    /** The connection has proved itself, or has closed. */
    public void release(C connection) {
        Timers.Timer timer = waiting.remove(connection);
        if (timer != null) {
            timer.cancel();
        }
    }

    /** A copy, oldest first. */
    public List<C> connections() {
        return List.copyOf(waiting.keySet());
    }

    public void expelAll() {
        for (C connection : connections()) {
            expel(connection);
        }
    }

    private void expel(C connection) {
        release(connection);
        Closeables.closeQuietly(connection);
    }
}
