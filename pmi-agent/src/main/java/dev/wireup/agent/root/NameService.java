package dev.wireup.agent.root;

import dev.wireup.agent.step.Answer;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.Message;
import java.util.function.Consumer;

/** Where a job's published names are kept. Agent thread only. */
public interface NameService {
    /** Calls {@code answer} once, now or later. */
    void ask(Message.Query query, String publisher, Consumer<Answer> answer) throws LimitExceeded;

    /** The publisher has ended, and its names go with it. */
    void withdraw(String publisher);
}
