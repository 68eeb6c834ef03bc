package dev.wireup.cluster.tasks;

import dev.wireup.cluster.bootstrap.DaemonBootstrap;
import dev.wireup.cluster.orders.DaemonChannel;
import dev.wireup.cluster.orders.Order;
import dev.wireup.node.context.Caller;
import dev.wireup.node.process.JobControl;
import dev.wireup.node.ranks.NodeShare;
import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Timers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Has each daemon start its share of a step. Before that the daemon must be up, and have the preloaded files and the
 * job's plan. Main thread only.
 */
final class ShareStarter {
    /** The credit of all daemons' pumps together, and the most that one pump gets. */
    private static final int TOTAL_WINDOW_BYTES = 32 << 20;

    private static final int MAX_WINDOW_BYTES = 1 << 20;

    private final JobSpec spec;
    private final Caller caller;
    private final JobControl control;
    private final DaemonChannel daemons;
    private final DaemonBootstrap bootstrap;
    private final Job job;
    private final PreloadSender preloads;
    private final List<Share> waiting = new ArrayList<>();
    private final BitSet startedLate = new BitSet();
    private final BitSet setUp = new BitSet();

    record Share(int member, NodeShare ranks, Consumer<String> onRefused) {}

    /** What it asks and tells the job. Members are those of the tree. */
    interface Job {
        /** Those that are in the tree. */
        BitSet present();

        /** Those that have the plan and have not ended. This class adds to them. */
        BitSet working();

        /** Whether a lost daemon leads to another attempt, and so refuses no step. */
        boolean restarts();

        /** No more ranks are to be placed there. */
        void avoid(int member);

        /** Runs it on the main thread, once all that the tree has to say now has been heard. */
        void afterTreesNews(Runnable action);
    }

    ShareStarter(
            JobSpec spec,
            Caller caller,
            JobControl control,
            DaemonChannel daemons,
            DaemonBootstrap bootstrap,
            Job job) {
        this.spec = spec;
        this.caller = caller;
        this.control = control;
        this.daemons = daemons;
        this.bootstrap = bootstrap;
        this.job = job;
        preloads = new PreloadSender(spec.launch(), caller, control.mailbox(), daemons);
        setUp.set(1, beganWithoutDaemons());
    }

    /** Returns when the daemons that the job starts with have the files, or the job has a cause to end. */
    void preload() throws InterruptedException {
        preloads.sendToFirst(spec.cluster(), control.termination());
    }

    /** Comes before the shares of the job's first step start. */
    void broadcastPlan(List<Share> shares) {
        // One broadcast, since the plan holds the whole environment.
        daemons.sendToAll(plan());
        shares.forEach(share -> job.working().set(share.member()));
        // A host that was asked what it has, and got no rank, has nothing to set up.
        setUp.set(1, spec.cluster().nodes().size() + 1);
        setUp.andNot(job.working());
    }

    void start(Share share) {
        int member = share.member();
        if (!job.present().get(member)) {
            waiting.add(share);
            if (!startedLate.get(member)) {
                startedLate.set(member);
                bootstrap.startLate(member, why -> onUnreachable(member, why));
            }
        } else if (!preloads.hasReached(member)) {
            waiting.add(share);
            preloads.sendLate(member, spec.cluster(), () -> startWaitingFor(member), why -> onUnreachable(member, why));
        } else if (!control.termination().hasCause()) {
            if (!job.working().get(member)) {
                job.working().set(member);
                daemons.send(member, plan());
            }
            daemons.ask(
                    RangeSet.only(member),
                    new Order.Start(share.ranks()),
                    Duration.ZERO,
                    answers -> control.mailbox().post(() -> onStarted(share, answers.get(member))));
        }
    }

    void startWaitingFor(int member) {
        takeWaitingFor(member).forEach(this::start);
    }

    void forget(int step) {
        waiting.removeIf(share -> share.ranks().step() == step);
    }

    void forgetAll() {
        waiting.clear();
    }

    /** Returns when every node has started its first ranks, or the job has a cause to end. */
    void awaitFirstStep() throws InterruptedException {
        if (!bootstrap.awaitAll(setUp)) {
            var late = new BitSet();
            late.set(1, spec.cluster().nodes().size() + 1);
            late.andNot(setUp);
            String limit = Timers.describe(spec.cluster().joinTimeout());
            control.termination()
                    .fail(
                            Termination.FAILURE,
                            "the job was not set up on " + bootstrap.namesOf(RangeSet.of(late)) + " within " + limit);
        }
    }

    /** The launcher itself then runs the ranks of node 0. */
    boolean beganWithoutDaemons() {
        return spec.cluster().launcher() == ClusterSpec.Launcher.NONE;
    }

    private Order plan() {
        Map<String, String> environment = bootstrap.sent().among(spec.launch().environment());
        BatchSystem batch = beganWithoutDaemons()
                ? BatchSystem.of(environment)
                : spec.cluster().batch();
        // Links may not be encrypted, and each daemon has this variable already.
        environment.remove(batch.secretVariable());
        return new Order.Plan(
                spec.launch().withEnvironment(environment),
                caller.shell(),
                Math.min(
                        MAX_WINDOW_BYTES,
                        TOTAL_WINDOW_BYTES / spec.cluster().nodes().size()));
    }

    /** Without an answer the daemon is lost, and the step can never have all its ranks. */
    private void onStarted(Share share, @Nullable String refusal) {
        if (refusal == null && !job.restarts()) {
            String host = bootstrap.namesOf(RangeSet.only(share.member()));
            // After the loss itself, which says more if it ends the job.
            job.afterTreesNews(() -> share.onRefused().accept("lost " + host + " before its ranks had started"));
        } else if (refusal != null && !refusal.isEmpty()) {
            share.onRefused().accept(refusal);
        }
        // An attempt that is abandoned waits for no node any more.
        if (share.ranks().isFirst() && (job.restarts() || "".equals(refusal))) {
            setUp.set(share.member());
        }
    }

    private void onUnreachable(int member, String why) {
        startedLate.clear(member);
        for (Share share : takeWaitingFor(member)) {
            job.avoid(member);
            share.onRefused().accept(why);
        }
    }

    private List<Share> takeWaitingFor(int member) {
        var taken = new ArrayList<Share>();
        waiting.removeIf(share -> share.member() == member && taken.add(share));
        return taken;
    }
}
