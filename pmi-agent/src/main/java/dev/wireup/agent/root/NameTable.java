package dev.wireup.agent.root;

import static java.util.Objects.requireNonNull;

import dev.wireup.agent.step.Answer;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.MemoryBudget;
import dev.wireup.agent.step.Message;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Published names, in memory. */
public final class NameTable implements NameService {
    private final Map<String, Entry> entries = new HashMap<>();
    private final Map<String, Set<String>> servicesByPublisher = new HashMap<>();
    private final MemoryBudget budget = new MemoryBudget(16, "published names");

    private record Entry(String port, String publisher) {}

    @Override
    public void ask(Message.Query query, String publisher, Consumer<Answer> answer) throws LimitExceeded {
        String service = query.subject();
        Entry entry = entries.get(service);
        if (query.operation() == Message.Operation.PUBLISH && entry != null) {
            answer.accept(Answer.refused("name_already_published"));
        } else if (query.operation() == Message.Operation.PUBLISH) {
            budget.replace(service, null, query.detail());
            entries.put(service, new Entry(query.detail(), publisher));
            servicesByPublisher
                    .computeIfAbsent(publisher, unused -> new HashSet<>())
                    .add(service);
            answer.accept(Answer.DONE);
        } else if (entry == null) {
            answer.accept(Answer.refused("name_not_found"));
        } else {
            if (query.operation() == Message.Operation.UNPUBLISH) {
                requireNonNull(servicesByPublisher.get(entry.publisher())).remove(service);
                remove(service);
            }
            answer.accept(Answer.granted(entry.port()));
        }
    }

    @Override
    public void withdraw(String publisher) {
        Set<String> services = servicesByPublisher.remove(publisher);
        if (services != null) {
            services.forEach(this::remove);
        }
    }

    private void remove(String service) {
        budget.release(service, requireNonNull(entries.remove(service)).port());
    }
}
