package dev.wireup.agent.node;

import dev.wireup.agent.step.Message;
import dev.wireup.agent.step.Stage;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.Consumer;

/** Tells the root when the last of this node's ranks has reached a stage. */
final class StageWatch {
    private final int ranks;
    private final RankProcesses processes;
    private final Consumer<Message> toRoot;
    private final Map<Stage, Integer> counts = new EnumMap<>(Stage.class);

    StageWatch(int ranks, RankProcesses processes, Consumer<Message> toRoot) {
        this.processes = processes;
        this.ranks = ranks;
        this.toRoot = toRoot;
    }

    /** A stage implies those before it, since an embedder need not say that it has started a task. */
    void advance(LocalRank rank, Stage stage) {
        for (Stage next : Stage.values()) {
            if (next.compareTo(rank.stage) <= 0 || next.compareTo(stage) > 0) {
                continue;
            }
            rank.stage = next;
            if (next == Stage.INITIALISED) {
                processes.onInitialised(rank);
            }
            counts.put(next, counts.getOrDefault(next, 0) + 1);
            if (counts.get(next) == ranks) {
                toRoot.accept(new Message.Reached(next));
            }
        }
    }
}
