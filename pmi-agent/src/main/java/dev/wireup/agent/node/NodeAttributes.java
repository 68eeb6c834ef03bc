package dev.wireup.agent.node;

import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.MemoryBudget;
import dev.wireup.agent.step.Message;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Values that a node's ranks share with no fence, and the gets that wait for them. */
final class NodeAttributes {
    private final MemoryBudget budget;
    private final int localSize;
    private final Consumer<Message> toRoot;
    private final Map<String, String> values = new HashMap<>();
    private final Map<String, List<PendingRequest>> waitingGets = new HashMap<>();
    /** Ranks that can put nothing while they wait. A threaded one can. */
    private final Set<LocalRank> blocked = new HashSet<>();

    private int departed;
    private @Nullable LocalRank lastDeparted;

    NodeAttributes(MemoryBudget budget, int localSize, Consumer<Message> toRoot) {
        this.toRoot = toRoot;
        this.budget = budget;
        this.localSize = localSize;
    }

    void put(String key, String value) throws LimitExceeded {
        budget.replace(key, values.get(key), value);
        values.put(key, value);
        for (PendingRequest pending : Objects.requireNonNullElse(waitingGets.remove(key), List.<PendingRequest>of())) {
            blocked.remove(pending.rank());
            pending.answer().accept(new Reply.Value(value));
        }
    }

    void get(Request.GetNodeAttribute request, PendingRequest pending) {
        String value = values.get(request.key());
        if (value != null || !request.waits()) {
            pending.answer().accept(value == null ? Reply.Simple.MISSING : new Reply.Value(value));
            return;
        }
        waitingGets.computeIfAbsent(request.key(), key -> new ArrayList<>()).add(pending);
        if (!request.threaded()) {
            blocked.add(pending.rank());
        }
        checkSomebodyCanPut();
    }

    /** Once for each rank. */
    void onDeparted(LocalRank rank) {
        blocked.remove(rank);
        departed++;
        lastDeparted = rank;
        checkSomebodyCanPut();
    }

    private void checkSomebodyCanPut() {
        if (lastDeparted != null && !blocked.isEmpty() && blocked.size() + departed == localSize) {
            toRoot.accept(new Message.Missed(lastDeparted.rank(), "to put a node attribute"));
        }
    }
}
