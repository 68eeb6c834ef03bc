package dev.wireup.stepd.watch;

import dev.wireup.agent.root.RootCore;
import dev.wireup.tree.Timers;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Notices a wait that lasts. It looks at the root's own state, and asks the nodes only when that gives it cause. */
final class LongWaits {
    private static final int LOOKS = 6;

    private final Duration patience;
    private final Timers timers;
    private final RankStateCollector collector;
    private final RankStateCollector.Listener listener;
    private final Set<List<Object>> reported = new HashSet<>();
    private Map<List<Object>, Integer> looksByWait = Map.of();

    LongWaits(Duration patience, Timers timers, RankStateCollector collector, RankStateCollector.Listener listener) {
        this.patience = patience;
        this.timers = timers;
        this.collector = collector;
        this.listener = listener;
    }

    void start() {
        timers.schedule(Timers.divide(patience, LOOKS), this::look);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A snapshot never fails.
    private void look() {
        start();
        var looks = new HashMap<List<Object>, Integer>();
        for (RootCore core : collector.cores()) {
            Optional<RootCore.Wait> wait = core.oldestWait();
            if (wait.isPresent() || !core.isInitialised()) {
                List<Object> key =
                        List.of(core, wait.<Object>map(RootCore.Wait::round).orElse("init"));
                looks.put(key, looksByWait.getOrDefault(key, 0) + 1);
            }
        }
        looksByWait = looks;
        reported.retainAll(looks.keySet());
        // A step that never speaks PMI stays uninitialised, so it is asked ever more seldom.
        List<List<Object>> due = looks.keySet().stream()
                .filter(key -> !reported.contains(key) && isDue(looks.getOrDefault(key, 0)))
                .toList();
        if (!due.isEmpty()) {
            collector.snapshot(false).thenAccept(steps -> {
                for (StepView step : steps) {
                    if (!step.awaited().isEmpty() && step.waitedMillis() >= patience.toMillis()) {
                        reported.addAll(due);
                        listener.onLongWait(step);
                    }
                }
            });
        }
    }

    private static boolean isDue(int looks) {
        return looks > LOOKS && (looks <= 2 * LOOKS || Integer.bitCount(looks) == 1);
    }
}
