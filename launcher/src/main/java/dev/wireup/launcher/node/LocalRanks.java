package dev.wireup.launcher.node;

import dev.wireup.launcher.control.Cause;
import dev.wireup.launcher.control.Control;
import dev.wireup.launcher.control.Ending;
import dev.wireup.launcher.control.Launch;
import dev.wireup.launcher.control.Mailbox;
import dev.wireup.launcher.control.Offspring;
import dev.wireup.launcher.control.Ranks;
import dev.wireup.launcher.output.Tap;
import dev.wireup.launcher.process.ProcessTree;
import dev.wireup.launcher.process.RankStarter;
import dev.wireup.launcher.process.Signal;
import dev.wireup.stepd.ExitStatus;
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
    private final Control control;
    private final Mailbox mailbox;
    private final Offspring offspring;
    private final ProcessTree processes;
    private final Ending ending;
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

    public LocalRanks(Machine machine, Control control, Listener listener) throws IOException {
        this.machine = machine;
        this.control = control;
        this.listener = listener;
        mailbox = control.mailbox();
        offspring = control.offspring();
        ending = control.ending();
        processes = offspring.tree();

        starter = new RankStarter(offspring.parent(), machine.caller().origin());
        machine.premises().belongings().atEnd(starter::close);
        offspring.whenParentIsLost(
                () -> ending.fail(Ending.FAILURE, "the parent of the ranks on " + machine.name() + " was killed"));
    }

    /** For a machine with ranks of step 0. Starts none, and throws if they could not all be started. */
    public void prepare(Share share, List<List<Tap>> taps) throws IOException {
        first = new RankLauncher(share, taps, machine, starter, takenSlots);
        for (int local = 0; local < taps.size(); local++) {
            takenSlots.set(first.slotOf(local));
        }
    }

    /** What ranks leave running is left alone as long as {@code goesOnElsewhere}, since others may use it. */
    @Override
    public void run(BooleanSupplier goesOnElsewhere) throws InterruptedException {
        if (first != null) {
            start(first);
        }
        offspring.parent().onRanksStarted();
        listener.onStarted();
        mailbox.await(() -> ending.isGraceOver()
                || (!processes.hasRanks() && (ending.hasCause() || !goesOnElsewhere.getAsBoolean())));
        offspring.seal();
        if (!new CleanUp(control, machine.capture()).run()) {
            ending.fail(Ending.FAILURE, "some of the job's processes on " + machine.name() + " cannot be killed");
        }
        spawned.values().forEach(SpawnedStep::close);
        machine.entry().protocols().endServer();
    }

    @Override
    public RangeSet running() {
        return RangeSet.of(running);
    }

    @Override
    public void spawn(int node, Launch launch, Consumer<String> onRefused) {
        if (offspring.isSealed() || ending.hasCause()) {
            onRefused.accept("the job is ending");
            return;
        }
        var step = new SpawnedStep(launch, machine, control, starter, takenSlots, onRefused);
        spawned.put(launch.step(), step);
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
        mailbox.await(() -> ready.get() || ending.hasCause());
        for (int local = 0, count = launcher.share().ranks().size(); local < count; local++) {
            mailbox.await(() -> !mailbox.isClockStopped() || ending.hasCause());
            if (!ending.hasCause()) {
                start(launcher, local);
            }
        }
        launcher.share().removeSocket().run();
    }

    private void start(RankLauncher launcher, int local) {
        Share share = launcher.share();
        int rank = share.node().stepdTask(local).rank();
        try {
            int pid = launcher.start(local, RankStarter.NO_LIFELINE);
            processes.rankStarted(pid);
            running.set(rank);
            share.node().taskStarted(local, pid);
            offspring.watch(pid, waitStatus -> onExit(launcher, local, rank, waitStatus));
        } catch (IOException e) {
            ending.fail(Ending.FAILURE, share.named(rank) + " cannot be started: " + e.getMessage());
        }
    }

    private void onExit(RankLauncher launcher, int local, int rank, int waitStatus) {
        Share share = launcher.share();
        if (waitStatus != 0) {
            launcher.whyNotStarted(local)
                    .ifPresent(why -> ending.fail(new Cause(
                            "exit", waitStatus >> 8, share.named(rank) + " " + why, 0, rank, share.host(), 0)));
        }
        listener.onReaped(waitStatus);
        takenSlots.clear(launcher.slotOf(local));
        running.clear(rank);
        share.node().taskExited(local, ExitStatus.fromWaitStatus(waitStatus));
        listener.onExited(rank);
    }
}
