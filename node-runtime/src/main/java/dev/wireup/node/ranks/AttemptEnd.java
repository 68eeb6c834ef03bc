package dev.wireup.node.ranks;

import dev.wireup.node.process.ChildTracker;
import dev.wireup.node.process.JobControl;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.ending.Termination;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;

/**
 * Ends every process of a failed attempt on this machine: TERM, and KILL after the grace time. Unlike {@link CleanUp}
 * it leaves the parent able to start more, and gives way if the job itself ends. Main thread only.
 */
record AttemptEnd(JobControl control, String host, Runnable done) {
    private static final Duration BETWEEN_LOOKS = Duration.ofMillis(5);
    private static final Duration KILL_PATIENCE = Duration.ofSeconds(5);

    void begin(Duration grace) {
        var graceOver = new AtomicBoolean();
        var hopeless = new AtomicBoolean();
        control.mailbox().after(grace, () -> graceOver.set(true));
        control.mailbox().after(grace.plus(KILL_PATIENCE), () -> hopeless.set(true));
        ChildTracker children = control.children();
        children.askRanksToEnd(Signal.TERM);
        await(() -> !children.hasRanks() || graceOver.get(), () -> {
            children.askStraysToEnd();
            await(() -> isClear() || graceOver.get(), () -> await(() -> killAll() || hopeless.get(), this::end));
        });
    }

    private boolean isClear() {
        return !control.children().hasRanks() && !control.children().hasDescendants();
    }

    private boolean killAll() {
        control.children().signalAll(Signal.KILL);
        return isClear();
    }

    private void end() {
        if (isClear()) {
            done.run();
        } else {
            control.termination()
                    .fail(Termination.FAILURE, "some of the job's processes on " + host + " cannot be killed");
        }
    }

    private void await(BooleanSupplier condition, Runnable next) {
        if (control.termination().hasCause()) {
            return;
        } else if (condition.getAsBoolean()) {
            next.run();
        } else {
            control.mailbox().after(BETWEEN_LOOKS, () -> await(condition, next));
        }
    }
}
