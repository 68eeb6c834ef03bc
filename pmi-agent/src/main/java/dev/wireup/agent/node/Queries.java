package dev.wireup.agent.node;

import dev.wireup.agent.step.Answer;
import dev.wireup.agent.step.Message;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;

/** The requests that only the root can serve. */
final class Queries {
    private Queries() {}

    static void ask(RootChannel root, Request request, PendingRequest pending) {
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
        root.ask(question, answer -> pending.answer().accept(replyTo(request, answer)));
    }

    /** For another step's get. */
    static Answer answerOf(Reply reply) {
        return reply instanceof Reply.Value found ? Answer.granted(found.value()) : Answer.MISSING;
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
