package dev.wireup.stepd.watch;

import static java.util.Objects.requireNonNull;

import dev.wireup.agent.NodeAgent;
import dev.wireup.agent.RootAgent;
import dev.wireup.agent.node.LocalRank;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.site.MemberSite;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Attaches a plugin's steps and nodes to the observatory. Any thread may call it. */
public final class Watchers {
    private final Supplier<Recording> recording;
    private final @Nullable Observatory observatory;
    private final Map<Long, long[]> usage = new ConcurrentHashMap<>();
    private @Nullable Inspector inspector;
    private volatile @Nullable EventLoop loop;

    /** The plugin has one member of the tree at most, and an observatory only if it has the root. */
    public Watchers(Supplier<Recording> recording, @Nullable Observatory observatory) {
        this.recording = recording;
        this.observatory = observatory;
    }

    /** Before the process's exit is reported to the hooks. */
    public void noteUsage(long pid, long cpuMicros, long peakKibibytes) {
        if (recording.get().records()) {
            usage.put(pid, new long[] {cpuMicros, peakKibibytes});
        }
    }

    /** The batch system is ending the job. Before the exits that follow from that are reported to the hooks. */
    public void noteCancelled() {
        requireNonNull(loop).post(() -> requireNonNull(inspector).noteCancelled());
    }

    /** Returns what ends the watch. */
    public Runnable watchStep(RootAgent root) {
        return observatory == null ? () -> {} : observatory.watch(root);
    }

    /** The same. */
    public Runnable watchNode(MemberSite site, String step, String host, NodeAgent agent, List<LocalRank> ranks) {
        loop = site.loop();
        site.loop().post(() -> {
            inspector = inspector == null ? new Inspector(site, usage) : inspector;
            var journal = new StepJournal(step, host, agent.core(), ranks, recording.get(), inspector);
            agent.core().setJournal(journal);
            inspector.add(step, journal, recording.get().records());
        });
        return () -> site.loop().post(() -> requireNonNull(inspector).remove(step));
    }
}
