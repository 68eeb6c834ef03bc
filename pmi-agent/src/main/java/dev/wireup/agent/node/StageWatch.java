package dev.wireup.agent.node;

import dev.wireup.agent.step.Message;
import dev.wireup.agent.step.Stage;
import java.util.function.Consumer;

/** Tells the root when the last of this node's ranks has reached a stage. */
final class StageWatch {
    private final int ranks;
    private final Consumer<Message> toRoot;
    private final int[] counts = new int[Stage.values().length];

    StageWatch(int ranks, Consumer<Message> toRoot) {
        this.ranks = ranks;
        this.toRoot = toRoot;
    }

    /** A stage implies those before it, since a host need not say that it has started a task. */
    void advance(LocalRank rank, Stage stage) {
        while (rank.stage().compareTo(stage) < 0) {
            Stage next = Stage.values()[rank.stage().ordinal() + 1];
            rank.setStage(next);
            if (++counts[next.ordinal()] == ranks) {
                toRoot.accept(new Message.Reached(next));
            }
        }
    }
}
