package dev.wireup.launcher.job;

import dev.wireup.stepd.watch.RankStateCollector;
import dev.wireup.supervisor.job.JobOutput;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.tree.RangeSet;
import java.util.List;
import java.util.stream.Collectors;

/** What {@code --output-proctable} prints, in Open MPI's form, since scripts read it. */
final class ProcessTable {
    private ProcessTable() {}

    /** It does not wait for the nodes. */
    @SuppressWarnings("FutureReturnValueIgnored") // It never completes with an error.
    static void print(LaunchSpec launch, RankStateCollector collector, JobOutput output, boolean toStderr) {
        List<Integer> appnums = launch.appnumsOf(RangeSet.below(launch.size()));
        collector.snapshot(false).thenAccept(steps -> {
            String lines = steps.stream()
                    .filter(step -> step.number() == 0)
                    .flatMap(step -> step.ranks().stream())
                    .filter(rank -> rank.pid() > 0)
                    .map(rank -> "(rank, host, exe, pid) = (" + rank.rank() + ", " + rank.host() + ", "
                            + launch.programs()
                                    .get(appnums.get(rank.rank()))
                                    .arguments()
                                    .get(0) + ", " + rank.pid() + ")\n")
                    .collect(Collectors.joining());
            if (!lines.isEmpty()) {
                output.print(toStderr, lines);
            }
        });
    }
}
