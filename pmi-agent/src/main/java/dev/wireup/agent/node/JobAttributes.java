package dev.wireup.agent.node;

import static java.util.Objects.requireNonNull;

import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.SpawnContext;
import dev.wireup.protocol.Limits;
import dev.wireup.protocol.ProcessMapping;
import dev.wireup.protocol.Reply;
import dev.wireup.tree.Timers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The facts about a step that a rank can ask for. The process mapping waits until every node has joined. */
final class JobAttributes {
    /** MPICH lists failed ranks from it. */
    static final String DEAD_RANKS_KEY = "PMI_dead_processes";

    static final String TOPOLOGY_KEY = "PMI_hwloc_xmlfile";

    /** An embedder may report a rank's pid some time after the rank has spoken, or never. */
    private static final Duration PID_PATIENCE = Duration.ofSeconds(5);

    private final int size;
    private final Timers timers;
    private final Map<LocalRank, Runnable> awaitingPid = new HashMap<>();
    private final Map<String, Reply> given = new HashMap<>();
    private final RankProcesses processes;
    private final List<Runnable> awaitingMapping = new ArrayList<>();
    private @Nullable Layout layout;
    private @Nullable Reply mapping;
    private Consumer<Consumer<Optional<String>>> topology = answer -> answer.accept(Optional.empty());
    private boolean listsEveryRank;
    private int universe;

    JobAttributes(int size, RankProcesses processes, Timers timers) {
        this.timers = timers;
        this.size = size;
        this.processes = processes;
    }

    void setUniverseSize(int wanted) {
        universe = wanted == SpawnContext.UNBOUNDED ? wanted : Math.max(size, wanted);
    }

    void set(String key, String value) {
        given.put(key, new Reply.Value(value));
    }

    void setTopology(Consumer<Consumer<Optional<String>>> source) {
        topology = source;
    }

    void getTopology(Consumer<Reply> answer) {
        topology.accept(path -> answer.accept(replyWith(path)));
    }

    Reply universeSize() {
        return new Reply.Value(Integer.toString(universe));
    }

    /** As PMI-2 asks. */
    void get(String key, PendingRequest pending) {
        if (key.equals(ProcessMapping.KEY)) {
            getMapping(pending.rank(), Limits.PMI_2_MAPPING_BYTES, pending.answer());
        } else if (key.equals(TOPOLOGY_KEY)) {
            getTopology(pending.answer());
        } else {
            pending.answer()
                    .accept(
                            key.equals("universeSize")
                                    ? universeSize()
                                    : given.getOrDefault(key, Reply.Simple.MISSING));
        }
    }

    /** The asker is null if it is of another step. {@code intelBytes} is the most that it can take if it is Intel's. */
    void getMapping(@Nullable LocalRank asker, int intelBytes, Consumer<Reply> answer) {
        if (layout == null || mapping == null) {
            awaitingMapping.add(() -> getMapping(asker, intelBytes, answer));
        } else if (listsEveryRank || asker == null || mapping == Reply.Simple.MISSING) {
            answer.accept(mapping);
        } else if (asker.pid() == 0
                && awaitingPid.putIfAbsent(asker, () -> answer.accept(mappingFor(asker, intelBytes))) == null) {
            timers.schedule(PID_PATIENCE, () -> onStarted(asker));
        } else {
            answer.accept(mappingFor(asker, intelBytes));
        }
    }

    void onStarted(LocalRank rank) {
        Runnable answer = awaitingPid.remove(rank);
        if (answer != null) {
            answer.run();
        }
    }

    /** Intel MPI does not repeat a short list, and misplaces the other ranks without a word. */
    private Reply mappingFor(LocalRank asker, int intelBytes) {
        return switch (processes.libraryOf(asker)) {
            case INTEL -> replyWith(ProcessMapping.format(requireNonNull(layout).nodeOfRank(), intelBytes));
            case OTHER -> requireNonNull(mapping);
            case UNSEEN -> Reply.Simple.MISSING;
        };
    }

    void onLayout(Layout complete) {
        layout = complete;
        int[] nodeOfRank = complete.nodeOfRank();
        Optional<String> whole = ProcessMapping.format(nodeOfRank);
        listsEveryRank = whole.isPresent();
        mapping = replyWith(listsEveryRank ? whole : ProcessMapping.formatRepeating(nodeOfRank));
        awaitingMapping.forEach(Runnable::run);
        awaitingMapping.clear();
    }

    private static Reply replyWith(Optional<String> text) {
        return text.isPresent() ? new Reply.Value(text.get()) : Reply.Simple.MISSING;
    }
}
