package dev.wireup.agent.root;

import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.Message;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Other steps' gets from this step's KVS. The root keeps no values, so it asks a node that still runs. */
final class Visits {
    private final Roster roster;
    private final BiConsumer<Integer, Message> send;
    private final Map<Integer, Visit> pending = new HashMap<>();
    private int nextId;

    private record Visit(int member, Message.Query query, Consumer<Message.Answer> answer) {}

    Visits(Roster roster, BiConsumer<Integer, Message> send) {
        this.roster = roster;
        this.send = send;
    }

    void get(Message.Query query, Consumer<Message.Answer> answer) {
        Layout.Node node = roster.firstRunning().orElse(null);
        if (node == null) {
            answer.accept(query.refuse(""));
            return;
        }
        pending.put(nextId, new Visit(node.member(), query, answer));
        send.accept(node.member(), new Message.Query(nextId++, -1, query.operation(), query.subject(), query.detail()));
    }

    Roster roster() {
        return roster;
    }

    void onAnswer(Message.Answer answer) {
        Visit visit = pending.remove(answer.id());
        if (visit != null) {
            visit.answer().accept(new Message.Answer(visit.query().id(), answer.granted(), answer.text()));
        }
    }

    /** The node may close at any time now, so another is asked. */
    void onNodeEnded(int member) {
        for (Map.Entry<Integer, Visit> each : Map.copyOf(pending).entrySet()) {
            if (each.getValue().member() == member) {
                pending.remove(each.getKey());
                get(each.getValue().query(), each.getValue().answer());
            }
        }
    }
}
