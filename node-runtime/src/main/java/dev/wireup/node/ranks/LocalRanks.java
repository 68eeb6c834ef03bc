package dev.wireup.node.ranks;

import dev.wireup.node.posix.SystemError;
import dev.wireup.node.process.ChildTracker;
import dev.wireup.node.process.JobControl;
import dev.wireup.node.process.RankStarter;
import dev.wireup.supervisor.binding.Binder;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Starts, signals and ends this machine's ranks, in the launcher as in a daemon. Main thread only. */
public final class LocalRanks {
    final Machine machine;
    final JobControl control;
    final StepJoiner joiner;
    final RankStarter starter;
    final Listener listener;
    /** Those of the steps that hold CPUs and GPUs. */
    final List<Binder> binders = new ArrayList<>();

    private final ChildTracker children;
    private final Map<Integer, LocalStep> steps = new HashMap<>();
    private boolean started;
    private boolean anyKilled;

    /** What differs between the launcher and a daemon. */
    public interface Listener {
        /** Once, when the first step has started all the ranks that it will. */
        void onStarted();

        /** Before the step's root hears of it. */
        default void onExited(int step, int rank, int waitStatus) {}
    }

    public LocalRanks(Machine machine, JobControl control, Listener listener) throws IOException {
        this.machine = machine;
        this.control = control;
        this.listener = listener;
        children = control.children();
        joiner = new StepJoiner(machine, control);
        starter = new RankStarter(children.parent(), machine.caller().setup());
        machine.context().cleanup().atEnd(starter::close);
        children.whenParentIsLost(() -> control.termination()
                .fail(Termination.FAILURE, "the parent of the ranks on " + machine.name() + " was killed"));
    }

    /**
     * Starts this machine's share of a step. {@code answer} is called once, with nothing or with why the share is
     * refused: for step 0 before any rank starts, and for a spawned step when all have.
     */
    public void start(NodeShare share, Consumer<Optional<String>> answer) {
        if (share.isFirst()) {
            try {
                InputCopies.startIfShared(machine, share.ranks(), control);
            } catch (SystemError e) {
                answer.accept(Optional.of("cannot share stdin on " + machine.name() + ": " + e.getMessage()));
                return;
            }
        }
        var step = new LocalStep(share, this, answer);
        steps.put(share.step(), step);
        step.begin();
    }

    /** For a step whose only rank runs already. The caller closes it. */
    public JoinedStep adopt(String ticket) throws IOException {
        onStarted(0);
        return joiner.join(ticket, machine.launch(), RangeSet.only(0), Programs.PLAIN, Map.of());
    }

    /** A spawned step has started on every node. */
    public void confirm(int step) {
        Optional.ofNullable(steps.get(step)).ifPresent(LocalStep::confirm);
    }

    /** Kills what a step still has here, forgets it, and then runs {@code done}. */
    public void clear(int step, Runnable done) {
        anyKilled |= steps.containsKey(step) && steps.get(step).hasRanks();
        Optional.ofNullable(steps.remove(step)).ifPresentOrElse(known -> known.clear(done), done);
    }

    /** Leaves nothing of any step that could reach the job's next attempt, and then runs {@code done}. */
    public void endAttempt(Runnable done) {
        steps.values().forEach(LocalStep::startNoMore);
        new AttemptEnd(control, machine.name(), () -> {
                    steps.values().forEach(LocalStep::close);
                    steps.clear();
                    joiner.startAfresh();
                    done.run();
                })
                .begin(machine.launch().grace());
    }

    /** Returns when every process has gone. What ranks leave running stays while the job {@code goesOn} elsewhere. */
    public void await(BooleanSupplier goesOn) throws InterruptedException {
        Termination termination = control.termination();
        control.mailbox()
                .await(() -> termination.isGraceOver()
                        || (!children.hasRanks() && (termination.hasCause() || !goesOn.getAsBoolean())));
        onStarted(0);
        children.seal();
        if (!new CleanUp(control, machine.capture()).run()) {
            termination.fail(
                    Termination.FAILURE, "some of the job's processes on " + machine.name() + " cannot be killed");
        }
        List.copyOf(steps.values()).forEach(LocalStep::close);
        joiner.releasePmixServer(!termination.hasCause() && !anyKilled);
    }

    public void askToEnd(Signal signal) {
        children.askRanksToEnd(signal);
    }

    public void signal(Signal signal) {
        if (signal == Signal.TSTP || signal == Signal.CONT) {
            // The kernel ignores TSTP for a process whose parent is in another session.
            children.signalAll(signal == Signal.TSTP ? Signal.STOP : Signal.CONT);
        } else {
            children.signalRanks(signal);
        }
    }

    /** A spawned step may overtake step 0, whose rank has then yet to be given its stdin. */
    void onStarted(int step) {
        if (!started && (step == 0 || !steps.containsKey(0))) {
            started = true;
            children.parent().onRanksStarted();
            machine.caller().streams().closeCopies();
            listener.onStarted();
        }
    }
}
