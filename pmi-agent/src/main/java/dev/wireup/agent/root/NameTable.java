package dev.wireup.agent.root;

import dev.wireup.agent.step.Budget;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.Message;
import java.util.HashMap;
import java.util.Map;

/** The service names that a step's ranks have published. */
final class NameTable {
    private final Map<String, String> ports = new HashMap<>();
    private final Budget budget = new Budget(16, "published names");

    Message.NameAnswer apply(Message.NameQuery query) throws LimitExceeded {
        String service = query.service();
        String port = ports.get(service);
        if (query.operation() == Message.NameOperation.PUBLISH) {
            if (port != null) {
                return new Message.NameAnswer(query.id(), false, "name_already_published");
            }
            budget.replace(service, null, query.port());
            ports.put(service, query.port());
            return new Message.NameAnswer(query.id(), true, "");
        }
        if (port == null) {
            return new Message.NameAnswer(query.id(), false, "name_not_found");
        }
        if (query.operation() == Message.NameOperation.LOOKUP) {
            return new Message.NameAnswer(query.id(), true, port);
        }
        budget.replace(service, port, null);
        ports.remove(service);
        return new Message.NameAnswer(query.id(), true, "");
    }
}
