package dev.wireup.agent.node;

import dev.wireup.agent.step.Message;
import dev.wireup.protocol.Reply;
import dev.wireup.tree.MalformedFrame;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** Takes the ranks' name requests to the root, and its answers back. */
final class NameClient {
    private final Consumer<Message> toRoot;
    private final Map<Integer, Consumer<Reply>> pending = new HashMap<>();
    private int nextId;

    NameClient(Consumer<Message> toRoot) {
        this.toRoot = toRoot;
    }

    void ask(Message.NameOperation operation, String service, String port, Waiter waiter) {
        int id = nextId++;
        pending.put(id, waiter.answer());
        toRoot.accept(new Message.NameQuery(id, waiter.rank().rank(), operation, service, port));
    }

    void onAnswer(Message.NameAnswer answer) {
        Consumer<Reply> waiting = pending.remove(answer.id());
        if (waiting == null) {
            throw new MalformedFrame("it answered a question that was not asked");
        } else if (!answer.granted()) {
            waiting.accept(new Reply.Refused(answer.text()));
        } else {
            waiting.accept(answer.text().isEmpty() ? Reply.Simple.DONE : new Reply.Value(answer.text()));
        }
    }
}
