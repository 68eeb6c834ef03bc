package dev.wireup.agent.root;

import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.Message;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** A step and those that it has spawned: they share names, and can read each other's KVS. Agent thread only. */
public final class Family {
    private final NameService names;
    private final Map<String, Visits> steps = new HashMap<>();

    private final DeathCheck deathCheck = new DeathCheck();

    public Family(NameService names) {
        this.names = names;
    }

    /** Nothing until every rank of the step has a node, or once the step has been closed. */
    public Optional<Layout> layoutOf(String kvsName) {
        return rosterOf(kvsName).filter(Roster::isComplete).map(Roster::layout);
    }

    /** Whether any of the step's ranks on that member of the tree runs. */
    public boolean isRunning(String kvsName, int member) {
        return rosterOf(kvsName)
                .flatMap(roster -> roster.node(member).map(roster::isRunning))
                .orElse(false);
    }

    /** Of all the steps that have not been closed. */
    public long size() {
        return steps.values().stream().mapToLong(step -> step.roster().size()).sum();
    }

    /** For trouble that is no one step's. */
    public void fail(String message) {
        deathCheck.failAll(Failure.ofStep(message));
    }

    DeathCheck deathCheck() {
        return deathCheck;
    }

    private Optional<Roster> rosterOf(String kvsName) {
        return Optional.ofNullable(steps.get(kvsName)).map(Visits::roster);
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
