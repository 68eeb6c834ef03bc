package dev.wireup.agent.node;

import dev.wireup.agent.step.Message;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import dev.wireup.tree.MalformedFrame;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** Takes to the root the requests that only it can serve, and brings its answers back. */
final class Queries {
    private final Consumer<Message> toRoot;
    private final Map<Integer, Consumer<Message.Answer>> pending = new HashMap<>();
    private int nextId;

    Queries(Consumer<Message> toRoot) {
        this.toRoot = toRoot;
    }

    void ask(Message.Operation operation, String subject, String detail, Waiter waiter) {
        int id = await(waiter, operation == Message.Operation.GET || operation == Message.Operation.LOOKUP);
        toRoot.accept(new Message.Query(id, waiter.rank().rank(), operation, subject, detail));
    }

    void spawn(Request.Spawn spawn, Waiter waiter) {
        toRoot.accept(new Message.Spawn(await(waiter, true), waiter.rank().rank(), spawn));
    }

    void onAnswer(Message.Answer answer) {
        Consumer<Message.Answer> waiting = pending.remove(answer.id());
        if (waiting == null) {
            throw new MalformedFrame("it answered a question that was not asked");
        }
        waiting.accept(answer);
    }

    private int await(Waiter waiter, boolean forValue) {
        pending.put(nextId, answer -> {
            if (answer.granted()) {
                waiter.answer().accept(forValue ? new Reply.Value(answer.text()) : Reply.Simple.DONE);
            } else {
                waiter.answer()
                        .accept(answer.text().isEmpty() ? Reply.Simple.MISSING : new Reply.Refused(answer.text()));
            }
        });
        return nextId++;
    }
}
