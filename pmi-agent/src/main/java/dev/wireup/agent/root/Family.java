package dev.wireup.agent.root;

import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.Message;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** A step and those that it has spawned: they share names, and can read each other's KVS. Agent thread only. */
public final class Family {
    private final NameService names;
    private final Map<String, Visits> steps = new HashMap<>();

    public Family(NameService names) {
        this.names = names;
    }

    void add(String kvsName, Visits visits) {
        steps.put(kvsName, visits);
    }

    void remove(String kvsName) {
        steps.remove(kvsName);
    }

    void withdraw(String publisher) {
        names.withdraw(publisher);
    }

    void ask(Message.Query query, String asker, Consumer<Message.Answer> answer) throws LimitExceeded {
        Visits step = steps.get(query.subject());
        switch (query.operation()) {
            case PUBLISH, LOOKUP, UNPUBLISH -> names.ask(query, asker, answer);
            case CONNECT -> answer.accept(step == null ? query.refuse("unknown_jobid") : query.grant(""));
            case GET -> {
                if (step == null) {
                    answer.accept(query.refuse("unknown_kvsname"));
                } else {
                    step.get(query, answer);
                }
            }
        }
    }
}
