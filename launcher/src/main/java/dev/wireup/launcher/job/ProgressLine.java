package dev.wireup.launcher.job;

import dev.wireup.node.output.Output;
import dev.wireup.node.process.JobControl;
import dev.wireup.node.ranks.PlacedTasks;
import dev.wireup.stepd.watch.RankStateCollector;
import dev.wireup.stepd.watch.RankView;
import dev.wireup.stepd.watch.StepView;
import dev.wireup.supervisor.spec.JobSpec;
import java.time.Duration;
import java.util.List;

/** Shows on a terminal how far a slow launch has come. Main thread only. */
record ProgressLine(JobSpec spec, RankStateCollector collector, PlacedTasks tasks, Output output, JobControl control) {
    private static final Duration SLOW_LAUNCH = Duration.ofSeconds(2);
    private static final Duration PERIOD = Duration.ofMillis(500);

    void start() {
        control.mailbox().after(SLOW_LAUNCH, this::look);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A snapshot never fails.
    private void look() {
        collector.snapshot(false).thenAccept(steps -> control.mailbox().post(() -> show(steps)));
    }

    private void show(List<StepView> steps) {
        List<RankView> ranks = steps.isEmpty() ? List.of() : steps.get(0).ranks();
        long started = ranks.stream()
                .filter(rank -> rank.state() != RankView.State.NOT_STARTED)
                .count();
        long joined = ranks.stream()
                .filter(rank -> rank.state().compareTo(RankView.State.INITIALISED) >= 0)
                .count();
        int size = spec.launch().size();
        // Ranks of which none has spoken may be no MPI program, and nothing is known to wait for them.
        if (steps.isEmpty()
                || control.termination().hasCause()
                || joined == size
                || (started == size && steps.get(0).awaited().isEmpty())) {
            output.showProgress("");
        } else {
            output.showProgress(tasks.daemonsUp() + " of "
                    + spec.cluster().nodes().size() + " daemons up, " + joined + " of " + size + " ranks joined");
            control.mailbox().after(PERIOD, this::look);
        }
    }
}
