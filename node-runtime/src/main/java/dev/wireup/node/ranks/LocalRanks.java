package dev.wireup.node.ranks;

import dev.wireup.node.output.StreamRoute;
import dev.wireup.node.process.ChildTracker;
import dev.wireup.node.process.JobControl;
import dev.wireup.node.process.ProcessTree;
import dev.wireup.node.process.RankStarter;
import dev.wireup.stepd.ExitStatus;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Starts, signals and ends this machine's ranks. It is a host like any other: for PMI it uses the public hooks. */
public final class LocalRanks implements Ranks {
    private final Machine machine;
    private final JobControl control;
    private final Mailbox mailbox;
    private final ChildTracker children;
    private final ProcessTree processes;
    private final Termination termination;
    private final RankStarter starter;
    private final Listener listener;
    private final BitSet running = new BitSet();
    private final Map<Integer, SpawnedStep> spawned = new HashMap<>();
    private final BitSet takenSlots = new BitSet();

    private @Nullable RankLauncher first;

    /** What differs between the launcher and a daemon. It hears of step 0 only. */
    public interface Listener {
        /** No more of its ranks will be started. */
        void onStarted();

        /** Before the step's root hears of the exit. */
        default void onReaped(int waitStatus) {}

        default void onExited(int rank) {}
    }

    public LocalRanks(Machine machine, JobControl control, Listener listener) throws IOException {
        this.machine = machine;
        this.control = control;
        this.listener = listener;
        mailbox = control.mailbox();
        children = control.children();
        termination = control.termination();
        processes = children.tree();

        starter = new RankStarter(children.parent(), machine.caller().origin());
        machine.context().cleanup().atEnd(starter::close);
        children.whenParentIsLost(() ->
                termination.fail(Termination.FAILURE, "the parent of the ranks on " + machine.name() + " was killed"));
    }

    /** For a machine with ranks of step 0. Starts none, and throws if they could not all be started. */
    public void prepare(JoinedStep share, List<List<StreamRoute>> routes) throws IOException {
        first = new RankLauncher(share, routes, machine, starter, takenSlots);
        for (int local = 0; local < routes.size(); local++) {
            takenSlots.set(first.slotOf(local));
        }
    }

    /** What ranks leave running is left alone as long as {@code goesOnElsewhere}, since others may use it. */
    @Override
    public void run(BooleanSupplier goesOnElsewhere) throws InterruptedException {
        if (first != null) {
            start(first);
        }
        children.parent().onRanksStarted();
        listener.onStarted();
        mailbox.await(() -> termination.isGraceOver()
                || (!processes.hasRanks() && (termination.hasCause() || !goesOnElsewhere.getAsBoolean())));
        children.seal();
        if (!new CleanUp(control, machine.capture()).run()) {
            termination.fail(
                    Termination.FAILURE, "some of the job's processes on " + machine.name() + " cannot be killed");
        }
        spawned.values().forEach(SpawnedStep::close);
        machine.joiner().protocols().endServer();
    }

    @Override
    public RangeSet running() {
        return RangeSet.of(running);
    }

    @Override
    public void spawn(int node, NodeShare nodeShare, Consumer<String> onRefused) {
        if (children.isSealed() || termination.hasCause()) {
            onRefused.accept("the job is ending");
            return;
        }
        var step = new SpawnedStep(nodeShare, machine, control, starter, takenSlots, onRefused);
        spawned.put(nodeShare.step(), step);
        step.begin();
    }

    @Override
    public void confirm(int node, int step) {
        SpawnedStep known = spawned.get(step);
        if (known != null) {
            known.confirm();
        }
    }

    @Override
    public void clear(int node, int step, Runnable done) {
        SpawnedStep known = spawned.remove(step);
        if (known == null) {
            done.run();
        } else {
            known.clear(done);
        }
    }

    @Override
    public void askToEnd(Signal signal) {
        processes.askRanksToEnd(signal);
    }

    @Override
    public void signal(Signal signal) {
        if (signal == Signal.TSTP || signal == Signal.CONT) {
            // The kernel ignores TSTP for a process whose parent is in another session.
            processes.signalAll(signal == Signal.TSTP ? Signal.STOP : Signal.CONT);
        } else {
            processes.signalRanks(signal);
        }
    }

    private void start(RankLauncher launcher) throws InterruptedException {
        var ready = new AtomicBoolean();
        launcher.share().whenReady(() -> mailbox.post(() -> ready.set(true)));
        mailbox.await(() -> ready.get() || termination.hasCause());
        for (int local = 0, count = launcher.share().ranks().size(); local < count; local++) {
            mailbox.await(() -> !mailbox.isClockStopped() || termination.hasCause());
            if (!termination.hasCause()) {
                start(launcher, local);
            }
        }
        launcher.share().removeSocket().run();
    }

    private void start(RankLauncher launcher, int local) {
        JoinedStep share = launcher.share();
        int rank = share.node().stepdTask(local).rank();
        try {
            int pid = launcher.start(local, RankStarter.NO_LIFELINE);
            processes.rankStarted(pid);
            running.set(rank);
            share.node().taskStarted(local, pid);
            children.watch(pid, waitStatus -> onExit(launcher, local, rank, waitStatus));
        } catch (IOException e) {
            termination.fail(Termination.FAILURE, share.named(rank) + " cannot be started: " + e.getMessage());
        }
    }

    private void onExit(RankLauncher launcher, int local, int rank, int waitStatus) {
        JoinedStep share = launcher.share();
        if (waitStatus != 0) {
            launcher.whyNotStarted(local)
                    .ifPresent(why -> termination.fail(new Cause(
                            "exit", waitStatus >> 8, share.named(rank) + " " + why, 0, rank, share.host(), 0)));
        }
        listener.onReaped(waitStatus);
        takenSlots.clear(launcher.slotOf(local));
        running.clear(rank);
        share.node().taskExited(local, ExitStatus.fromWaitStatus(waitStatus));
        listener.onExited(rank);
    }
}
