package dev.wireup.stepd.watch;

import static java.util.Objects.requireNonNull;

import dev.wireup.agent.NodeAgent;
import dev.wireup.agent.RootAgent;
import dev.wireup.agent.node.LocalRank;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.service.MemberService;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Attaches a plugin's steps and nodes to a {@link RankStateCollector}. Any thread may call it. */
public final class StepMonitoring {
    private final Supplier<Recording> recording;
    private final @Nullable RankStateCollector collector;
    private final Map<Long, long[]> usage = new ConcurrentHashMap<>();
    private @Nullable RankStateReporter reporter;
    private volatile @Nullable EventLoop loop;
    private volatile Runnable onEnd = () -> {};

    /** The plugin has one member of the tree at most, and a collector only if it has the root. */
    public StepMonitoring(Supplier<Recording> recording, @Nullable RankStateCollector collector) {
        this.recording = recording;
        this.collector = collector;
    }

    /** Before the process's exit is reported to the hooks. */
    public void noteUsage(long pid, long cpuMicros, long peakKibibytes) {
        if (recording.get().records()) {
            usage.put(pid, new long[] {cpuMicros, peakKibibytes});
        }
    }

    /** The batch system is ending the job. Before the exits that follow from that are reported to the hooks. */
    public void noteCancelled() {
        requireNonNull(loop).post(() -> requireNonNull(reporter).send(WatchMessage.Simple.CANCELLED));
    }

    /** The action runs on the agent's thread when the root calls {@link RankStateCollector#endSteps}. */
    public void whenStepsAreEnded(Runnable action) {
        onEnd = action;
    }

    /** Returns what ends the watch. */
    public Runnable watchStep(RootAgent root) {
        return collector == null ? () -> {} : collector.watch(root);
    }

    /** The same. */
    public Runnable watchNode(MemberService service, int step, String host, NodeAgent agent, List<LocalRank> ranks) {
        loop = service.loop();
        service.loop().post(() -> {
            reporter = reporter == null ? new RankStateReporter(service, usage, () -> onEnd.run()) : reporter;
            var tracker = new RankTracker(step, host, agent.core(), ranks, recording.get(), reporter);
            agent.core().setRankObserver(tracker);
            reporter.trackersByStep.put(step, tracker);
        });
        return () -> service.loop().post(() -> requireNonNull(reporter).forget(step));
    }
}
