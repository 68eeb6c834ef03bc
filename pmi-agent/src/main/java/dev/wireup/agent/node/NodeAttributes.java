package dev.wireup.agent.node;

import dev.wireup.agent.step.Budget;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Values that a node's ranks share with no fence, and the gets that wait for them. */
final class NodeAttributes {
    private final Budget budget;
    private final Map<String, String> values = new HashMap<>();
    private final Map<String, List<Waiter>> waiters = new HashMap<>();

    NodeAttributes(Budget budget) {
        this.budget = budget;
    }

    void put(String key, String value) throws LimitExceeded {
        budget.replace(key, values.get(key), value);
        values.put(key, value);
        List<Waiter> waiting = waiters.remove(key);
        if (waiting != null) {
            waiting.forEach(waiter -> waiter.answer().accept(new Reply.Value(value)));
        }
    }

    void get(Request.GetNodeAttribute request, Waiter waiter) {
        String value = values.get(request.key());
        if (value != null) {
            waiter.answer().accept(new Reply.Value(value));
        } else if (request.waits()) {
            waiters.computeIfAbsent(request.key(), key -> new ArrayList<>()).add(waiter);
        } else {
            waiter.answer().accept(Reply.Simple.MISSING);
        }
    }

    /** A rank that has left, if every rank that remains is waiting, so that nobody can put what they wait for. */
    Optional<LocalRank> missedRank(List<LocalRank> ranks) {
        if (waiters.isEmpty()) {
            return Optional.empty();
        }
        var remaining = new HashSet<>(ranks);
        remaining.removeIf(LocalRank::hasDeparted);
        if (remaining.isEmpty()) {
            return Optional.empty();
        }
        waiters.values().forEach(waiting -> waiting.forEach(waiter -> remaining.remove(waiter.rank())));
        return remaining.isEmpty()
                ? ranks.stream().filter(LocalRank::hasDeparted).findFirst()
                : Optional.empty();
    }
}
