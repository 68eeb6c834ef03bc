package dev.wireup.launcher.pool;

import dev.wireup.cluster.bootstrap.JobTree;
import dev.wireup.cluster.bootstrap.PoolDaemons;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.process.ChildTracker;
import dev.wireup.node.process.JobControl;
import dev.wireup.node.process.RankStarter;
import dev.wireup.node.process.Shepherd;
import dev.wireup.node.process.ShepherdStarter;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.spec.SentVariables;
import dev.wireup.supervisor.threads.CleanupStack;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A pool's daemons. A named pool has those that it was given. An automatic one starts a set for each list of hosts
 * that a job has had to start cold for. The main thread starts and stops them, and any thread may ask for them.
 */
final class PoolHosts {
    private static final int MOST_SETS = 4;

    /** A small job with a long hostfile is no reason to log in to a whole cluster. */
    private static final int MOST_UNUSED_HOSTS = 16;

    private static final Duration RETRY_AFTER = Duration.ofMinutes(1);

    /** Less than a front end waits for its answer. */
    private static final Duration START_PATIENCE = Duration.ofSeconds(3);

    private final JobContext context;
    private final JobControl control;
    private final boolean automatic;
    private final List<DaemonSet> sets = new CopyOnWriteArrayList<>();
    private @Nullable Termination subtask;
    private SentVariables sent = SentVariables.ALL;

    private static final class DaemonSet {
        final ClusterSpec cluster;
        final CountDownLatch settled = new CountDownLatch(1);
        volatile @Nullable PoolDaemons daemons;
        volatile String problem = "the pool was starting its daemons";

        DaemonSet(ClusterSpec cluster) {
            this.cluster = cluster;
        }
    }

    /** Starts nothing yet. {@code given} is null for an automatic pool. */
    PoolHosts(@Nullable ClusterSpec given, JobContext context, JobControl control) throws IOException, UsageException {
        this.context = context;
        this.control = control;
        automatic = given == null;
        if (given != null && given.launcher() != ClusterSpec.Launcher.NONE) {
            var set = new DaemonSet(given);
            set.daemons = new PoolDaemons(given, context, control);
            set.settled.countDown();
            sets.add(set);
        }
    }

    /** For the daemons that are started as wanted. */
    void sendOnly(SentVariables variables) {
        sent = variables;
    }

    /** Returns when they are up, or the pool has a cause to end. */
    void startGiven() throws InterruptedException {
        for (PoolDaemons daemons : running()) {
            daemons.start();
        }
    }

    /** Returns when the pool has a cause to end. */
    void startAsWanted() throws InterruptedException {
        while (!control.termination().hasCause()) {
            Optional<DaemonSet> next = nextToStart();
            if (next.isPresent()) {
                start(next.get());
            } else {
                control.mailbox()
                        .await(() -> control.termination().hasCause()
                                || nextToStart().isPresent());
            }
        }
    }

    /** For work on the main thread that ends with the pool, and whose failure is not the pool's. */
    JobControl newSubtask() {
        subtask = new Termination(control.mailbox(), Duration.ZERO, new Termination.Listener() {});
        return new JobControl(control.mailbox(), control.children(), subtask);
    }

    void endSubtask(Cause cause) {
        if (subtask != null) {
            subtask.fail(cause);
        }
    }

    /** Has an automatic pool start daemons for jobs like this one, if it may. */
    synchronized void want(ClusterSpec job) {
        // Grid Engine and its like count a daemon against the job's slots, which a cold job would then lack.
        boolean harmless = job.launcher() == ClusterSpec.Launcher.BATCH
                ? job.batch().startsAllAtOnce()
                : job.launcher() != ClusterSpec.Launcher.MANUAL;
        // The pool has left the caller's directory.
        boolean relative = job.launcherProgram().program().indexOf('/') > 0;
        if (automatic
                && harmless
                && !relative
                && sets.size() < MOST_SETS
                && job.allHosts().size() - job.nodes().size() <= MOST_UNUSED_HOSTS
                && setFor(job).isEmpty()) {
            sets.add(new DaemonSet(onEveryHost(job)));
            control.mailbox().post(() -> {});
        }
    }

    /** A job that finds its daemons on their way waits a little for them. */
    PoolDaemons daemonsFor(ClusterSpec job) throws ColdStart {
        Optional<DaemonSet> set = setFor(job);
        if (set.isEmpty()) {
            want(job);
            throw new ColdStart("it had other hosts, or another launcher");
        }
        try {
            PoolDaemons daemons = set.get().settled.await(START_PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
                    ? set.get().daemons
                    : null;
            if (daemons != null) {
                return daemons;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        throw new ColdStart(set.get().problem);
    }

    JobTree openTree(JobSpec job, JobContext jobsContext) throws IOException, UsageException, InterruptedException {
        PoolDaemons daemons = setFor(job.cluster()).map(set -> set.daemons).orElse(null);
        return daemons == null ? JobTree.open(job, jobsContext) : daemons.openTree(job, jobsContext);
    }

    /** For {@code wireup pool list}. */
    String describe() {
        int nodes = 0;
        var lost = new ArrayList<String>();
        for (DaemonSet set : sets) {
            PoolDaemons daemons = set.daemons;
            if (daemons != null) {
                nodes += set.cluster.nodes().size();
                lost.addAll(daemons.lostAmong(set.cluster.nodes()));
            }
        }
        return (nodes <= 1 ? "1 node" : nodes + " nodes")
                + (lost.isEmpty() ? "" : " (" + lost.size() + " lost, such as " + lost.get(0) + ")");
    }

    void stop() throws InterruptedException {
        for (PoolDaemons daemons : running()) {
            daemons.stop();
        }
    }

    private List<PoolDaemons> running() {
        return sets.stream()
                .flatMap(set -> Optional.ofNullable(set.daemons).stream())
                .toList();
    }

    private Optional<DaemonSet> setFor(ClusterSpec job) {
        return sets.stream()
                .filter(set -> PoolDaemons.canServe(set.cluster, job))
                .findFirst();
    }

    private Optional<DaemonSet> nextToStart() {
        return sets.stream().filter(set -> set.settled.getCount() > 0).findFirst();
    }

    private void start(DaemonSet set) throws InterruptedException {
        Termination own = newSubtask().termination();
        var cleanup = new CleanupStack();
        try {
            // Daemons are stopped by killing all that their parent has, so they cannot share this JVM as one.
            Shepherd parent = startShepherd();
            cleanup.atEnd(parent::close);
            var daemons = new PoolDaemons(
                    set.cluster,
                    context.withParent(parent, cleanup),
                    new JobControl(control.mailbox(), new ChildTracker(parent, control.mailbox()), own));
            daemons.sendOnly(sent);
            daemons.start();
            if (own.hasCause()) {
                daemons.stop();
            } else {
                set.daemons = daemons;
            }
        } catch (IOException | UsageException e) {
            own.fail(Termination.FAILURE, String.valueOf(e.getMessage()));
        }
        Cause failure = own.cause();
        if (set.daemons == null && failure != null) {
            set.problem = "the pool has no daemons for it: "
                    + ByteStrings.ofText(failure.message().replace('\n', ' '));
            control.mailbox().after(RETRY_AFTER, () -> {
                sets.remove(set);
                cleanup.close();
            });
        }
        set.settled.countDown();
    }

    private Shepherd startShepherd() throws IOException {
        try (var starter = new RankStarter(context.parent(), context.caller().setup())) {
            return ShepherdStarter.start(context.caller().product(), starter, control.children(), status -> {});
        }
    }

    /** A later job, or a spawn, may have ranks where this one has none. */
    private static ClusterSpec onEveryHost(ClusterSpec job) {
        return new ClusterSpec(
                job.allHosts().stream()
                        .map(each -> new Placement.Node(each.host(), RangeSet.EMPTY))
                        .toList(),
                job.allHosts(),
                job.launcher(),
                job.batch(),
                job.launcherProgram(),
                job.networkInterface(),
                job.shape(),
                job.nodeTimeout(),
                job.joinTimeout(),
                job.listen(),
                job.secret(),
                job.added());
    }
}
