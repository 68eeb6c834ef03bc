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
    private final List<LocalRank> ranks;
    private final Consumer<Message> toRoot;
    private final Map<String, String> values = new HashMap<>();
    private final Map<String, List<PendingRequest>> waitingGets = new HashMap<>();
    /** Ranks that can put nothing while they wait. A threaded one can. */
    private final Set<LocalRank> blocked = new HashSet<>();

    private @Nullable LocalRank lastDeparted;

    NodeAttributes(MemoryBudget budget, List<LocalRank> ranks, Consumer<Message> toRoot) {
        this.toRoot = toRoot;
        this.budget = budget;
        this.ranks = ranks;
    }

    void put(LocalRank rank, String name, String value) throws LimitExceeded {
        String key = keyOf(rank, name);
        budget.replace(key, values.get(key), value);
        values.put(key, value);
        for (PendingRequest pending : Objects.requireNonNullElse(waitingGets.remove(key), List.<PendingRequest>of())) {
            blocked.remove(pending.rank());
            pending.answer().accept(new Reply.Value(value));
        }
    }

    void get(Request.GetNodeAttribute request, PendingRequest pending) {
        String key = keyOf(pending.rank(), request.key());
        String value = values.get(key);
        if (value != null || !request.waits()) {
            pending.answer().accept(value == null ? Reply.Simple.MISSING : new Reply.Value(value));
            return;
        }
        waitingGets.computeIfAbsent(key, unused -> new ArrayList<>()).add(pending);
        if (!request.threaded()) {
            blocked.add(pending.rank());
        }
        checkSomebodyCanPut();
    }

    /** When a rank has finalized or hung up, and again when it has ended. */
    void onDeparted(LocalRank rank) {
        blocked.remove(rank);
        lastDeparted = rank;
        checkSomebodyCanPut();
    }

    private void checkSomebodyCanPut() {
        if (lastDeparted == null || blocked.isEmpty()) {
            return;
        }
        int program = blocked.iterator().next().program();
        if (lastDeparted.isGoneFor(program)
                && ranks.stream().allMatch(rank -> blocked.contains(rank) || rank.isGoneFor(program))) {
            toRoot.accept(new Message.Missed(lastDeparted.rank(), "to put a node attribute"));
        }
    }

    /** A rank's next program must wait for a new value, and not read what the one before has left. */
    private static String keyOf(LocalRank rank, String name) {
        return rank.program() == 0 ? name : rank.program() + "\0" + name;
    }
}
