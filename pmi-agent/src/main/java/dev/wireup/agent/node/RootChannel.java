package dev.wireup.agent.node;

import dev.wireup.agent.step.Answer;
import dev.wireup.agent.step.Message;
import dev.wireup.agent.step.MessageCodec;
import dev.wireup.tree.Lane;
import dev.wireup.tree.member.TreeMember;
import java.util.function.Consumer;

/** A node's way to the root, in the agent's messages. */
record RootChannel(TreeMember.Channel channel) {
    void send(Message message) {
        channel.sendToRoot(Lane.CONTROL, MessageCodec.encode(message));
    }

    /** A root that has gone gives no answer. The step has ended then, and whoever waits is told that. */
    void ask(Message question, Consumer<Answer> done) {
        channel.ask(
                MessageCodec.encode(question),
                answer -> answer.map(Answer::decode).ifPresent(done));
    }
}
