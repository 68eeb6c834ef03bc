package dev.wireup.agent.node;

import dev.wireup.agent.step.Answer;
import dev.wireup.agent.step.Message;
import dev.wireup.agent.step.MessageCodec;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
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

    /** For the requests that only the root can serve. */
    void forward(Request request, PendingRequest pending) {
        int rank = pending.rank().rank();
        Message question;
        if (request instanceof Request.Get get) {
            question = new Message.Query(rank, Message.Operation.GET, get.kvsName(), get.key());
        } else if (request instanceof Request.Publish publish) {
            question = new Message.Query(rank, Message.Operation.PUBLISH, publish.service(), publish.port());
        } else if (request instanceof Request.Lookup lookup) {
            question = new Message.Query(rank, Message.Operation.LOOKUP, lookup.service(), "");
        } else if (request instanceof Request.Unpublish unpublish) {
            question = new Message.Query(rank, Message.Operation.UNPUBLISH, unpublish.service(), "");
        } else if (request instanceof Request.Connect connect) {
            question = new Message.Query(rank, Message.Operation.CONNECT, connect.kvsName(), "");
        } else {
            question = new Message.Spawn(rank, (Request.Spawn) request);
        }
        ask(question, answer -> pending.answer().accept(replyTo(request, answer)));
    }

    private static Reply replyTo(Request request, Answer answer) {
        if (!answer.granted()) {
            return answer.text().isEmpty() ? Reply.Simple.MISSING : new Reply.Refused(answer.text());
        }
        return request instanceof Request.Get || request instanceof Request.Lookup || request instanceof Request.Spawn
                ? new Reply.Value(answer.text())
                : Reply.Simple.DONE;
    }
}
