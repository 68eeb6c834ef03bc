package dev.wireup.agent.root;

import dev.wireup.agent.step.Answer;
import dev.wireup.agent.step.Message;
import dev.wireup.agent.step.MessageCodec;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.root.TreeRoot;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;

/** The root's way to the nodes, in the agent's messages. */
record NodeChannel(TreeRoot.Channel channel) {
    void send(RangeSet members, Message message) {
        channel.broadcast(members, MessageCodec.encode(message));
    }

    /** As {@link TreeRoot.Channel#ask}. */
    void ask(RangeSet members, Message question, Duration patience, Consumer<Map<Integer, Answer>> done) {
        channel.ask(members, MessageCodec.encode(question), patience, payloads -> {
            var answers = new TreeMap<Integer, Answer>();
            payloads.forEach((member, payload) -> answers.put(member, Answer.decode(payload)));
            done.accept(answers);
        });
    }

    void ask(int member, Message question, Consumer<Optional<Answer>> done) {
        channel.ask(member, MessageCodec.encode(question), answer -> done.accept(answer.map(Answer::decode)));
    }
}
