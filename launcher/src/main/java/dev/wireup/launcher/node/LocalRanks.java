package dev.wireup.launcher.node;

import dev.wireup.launcher.control.Control;
import dev.wireup.launcher.control.Ending;
import dev.wireup.launcher.control.Mailbox;
import dev.wireup.launcher.control.Offspring;
import dev.wireup.launcher.control.Ranks;
import dev.wireup.launcher.frontend.Caller;
import dev.wireup.launcher.output.Capture;
import dev.wireup.stepd.ExitStatus;
import dev.wireup.stepd.NodeStep;
import dev.wireup.stepd.TaskSetup;
import dev.wireup.stepd.process.ProcessTree;
import dev.wireup.stepd.process.Signal;
import dev.wireup.tree.RangeSet;
import java.io.IOException;

/** Starts, signals and ends this machine's ranks. It is a host like any other: for PMI it uses the public hooks. */
public final class LocalRanks implements Ranks {
    private final Share share;
    private final NodeStep node;
    private final Mailbox mailbox;
    private final Offspring offspring;
    private final ProcessTree processes;
    private final Ending ending;
    private final RankLauncher launcher;
    private final CleanUp cleanUp;
    private final Listener listener;

    /** What differs between the launcher and a daemon. */
    public interface Listener {
        /** No more ranks will be started. */
        void onStarted();

        default void onExited(int rank) {}

        /** What ranks leave running is left alone as long as ranks on other machines may use it. */
        default boolean mayRanksRunElsewhere() {
            return false;
        }
    }

    /** Starts no rank, and throws if they could not all be started. */
    public LocalRanks(Share share, NodeStep node, Caller caller, Capture capture, Control control, Listener listener)
            throws IOException {
        this.share = share;
        this.node = node;
        this.listener = listener;
        mailbox = control.mailbox();
        offspring = control.offspring();
        ending = control.ending();
        processes = offspring.tree();
        launcher = new RankLauncher(share, caller, capture);
        cleanUp = new CleanUp(control, capture);
    }

    @Override
    public void run() throws InterruptedException {
        start();
        mailbox.await(() -> ending.isGraceOver()
                || (!processes.hasRanks() && (ending.hasCause() || !listener.mayRanksRunElsewhere())));
        if (!cleanUp.run()) {
            ending.fail(Ending.FAILURE, "some of the job's processes on " + share.host() + " cannot be killed");
        }
    }

    @Override
    public RangeSet running() {
        return RangeSet.of(processes.runningRanks());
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

    private void start() throws InterruptedException {
        for (int local = 0; local < share.taps().size(); local++) {
            mailbox.await(() -> !mailbox.isClockStopped() || ending.hasCause());
            if (!ending.hasCause()) {
                start(local);
            }
        }
        offspring.seal();
        processes.leaveRanksSession();
        listener.onStarted();
    }

    private void start(int local) {
        TaskSetup task = node.stepdTask(local);
        try {
            int pid = launcher.start(local, task);
            processes.rankStarted(pid, task.rank());
            offspring.watch(pid, waitStatus -> onExit(local, task.rank(), waitStatus));
        } catch (IOException e) {
            ending.fail(Ending.FAILURE, named(task.rank()) + " cannot be started: " + e.getMessage());
        }
    }

    private void onExit(int local, int rank, int waitStatus) {
        if (waitStatus != 0) {
            launcher.whyNotStarted(local).ifPresent(why -> ending.fail(waitStatus >> 8, named(rank) + " " + why));
        }
        node.taskExited(local, ExitStatus.fromWaitStatus(waitStatus));
        listener.onExited(rank);
    }

    private String named(int rank) {
        return "rank " + rank + " on " + share.host();
    }
}
