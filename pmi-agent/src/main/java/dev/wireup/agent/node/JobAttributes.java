package dev.wireup.agent.node;

import dev.wireup.agent.step.Heritage;
import dev.wireup.agent.step.Layout;
import dev.wireup.protocol.ProcessMapping;
import dev.wireup.protocol.Reply;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The facts about a step that a rank can ask for. The process mapping waits until every node has joined. */
final class JobAttributes {
    private final int size;
    private final List<Consumer<Reply>> awaitingMapping = new ArrayList<>();
    private @Nullable Reply mapping;
    private int universe;

    JobAttributes(int size) {
        this.size = size;
    }

    void setUniverseSize(int wanted) {
        universe = wanted == Heritage.UNBOUNDED ? wanted : Math.max(size, wanted);
    }

    Reply universeSize() {
        return new Reply.Value(Integer.toString(universe));
    }

    void get(String key, Consumer<Reply> answer) {
        if (!key.equals(ProcessMapping.KEY)) {
            answer.accept(key.equals("universeSize") ? universeSize() : Reply.Simple.MISSING);
        } else if (mapping == null) {
            awaitingMapping.add(answer);
        } else {
            answer.accept(mapping);
        }
    }

    void onLayout(Layout layout) {
        Optional<String> text = layout.processMapping(size);
        mapping = text.isPresent() ? new Reply.Value(text.get()) : Reply.Simple.MISSING;
        for (Consumer<Reply> answer : awaitingMapping) {
            answer.accept(mapping);
        }
        awaitingMapping.clear();
    }
}
