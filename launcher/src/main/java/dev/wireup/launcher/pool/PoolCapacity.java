package dev.wireup.launcher.pool;

import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.spec.JobSpec;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The jobs that a pool runs and has run, and the room that is left. Any thread may call it. */
final class PoolCapacity {
    private static final int MOST_JOBS = 256;
    private static final int DESCRIPTORS_PER_JOB = 48;
    private static final int DESCRIPTORS_EACH = 3;

    private final Map<PoolConnection, Long> running = new HashMap<>();
    private final boolean quiet;
    private final Runnable onEmpty;
    private long spareDescriptors;
    private @Nullable String closedBecause = "is still starting";
    private long done;
    private long sentCold;
    private String lastReason = "";
    private long lastNanos = System.nanoTime();

    /** A quarter of the descriptors is left for spawns and for connections that are not yet admitted. A job that finds
     * a {@code quiet} pool closed is given no notice. */
    PoolCapacity(long descriptorLimit, boolean quiet, Runnable onEmpty) {
        this.quiet = quiet;
        this.onEmpty = onEmpty;
        spareDescriptors = descriptorLimit / 4 * 3;
    }

    synchronized void open() {
        closedBecause = null;
        lastNanos = System.nanoTime();
    }

    /** Returns the jobs that still run. */
    synchronized List<PoolConnection> close() {
        closedBecause = "is stopping";
        return List.copyOf(running.keySet());
    }

    /** If it has been idle for this long. Otherwise, returns when to look again. */
    synchronized Optional<Duration> closeIfIdleFor(Duration limit) {
        Duration left = running.isEmpty() ? limit.minusNanos(System.nanoTime() - lastNanos) : limit;
        if (left.isNegative() || left.isZero()) {
            close();
            return Optional.empty();
        }
        return Optional.of(left);
    }

    synchronized boolean isEmpty() {
        return running.isEmpty();
    }

    synchronized void requireOpen() throws ColdStart {
        if (closedBecause != null) {
            throw quiet ? new ColdStart("the pool " + closedBecause) : ColdStart.withNotice(closedBecause);
        }
    }

    synchronized void enter(PoolConnection connection, JobSpec job) throws ColdStart {
        requireOpen();
        long most = job.cluster().nodes().size();
        for (Placement.Node node : job.cluster().nodes()) {
            most = Math.max(most, node.ranks().size());
        }
        long files = (long) job.streams().mostFilesOfRank() * job.launch().size();
        long needed = DESCRIPTORS_PER_JOB + DESCRIPTORS_EACH * most + files;
        if (running.size() == MOST_JOBS || needed > spareDescriptors) {
            throw new ColdStart("the pool had no room for it");
        }
        spareDescriptors -= needed;
        running.put(connection, needed);
    }

    synchronized void leave(PoolConnection connection) {
        Long held = running.remove(connection);
        if (held != null) {
            spareDescriptors += held;
            done += connection.isWarmUp() ? 0 : 1;
            lastNanos = System.nanoTime();
            if (closedBecause != null && running.isEmpty()) {
                onEmpty.run();
            }
        }
    }

    /** Such a job relies on the pool for its hosts, so the pool is not idle. */
    synchronized void noteCold(ColdStart why) {
        sentCold++;
        lastReason = String.valueOf(why.getMessage());
        lastNanos = System.nanoTime();
    }

    synchronized String describe() {
        long jobs = running.keySet().stream().filter(each -> !each.isWarmUp()).count();
        return jobs + " running, " + done + " done, " + sentCold + " started cold"
                + (sentCold == 0 ? "" : " (the last because " + lastReason + ")");
    }
}
