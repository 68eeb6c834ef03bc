package dev.wireup.pmix.message;

import dev.wireup.pmix.message.PmixMessage.Kind;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** One end of the pipe to libpmix's server. Each question is answered once, if only by its closing. Any thread. */
public final class PipeEndpoint {
    private final Consumer<PmixMessage> send;
    private final Map<Integer, Consumer<PmixMessage>> asked = new ConcurrentHashMap<>();
    private final AtomicInteger ids = new AtomicInteger();
    private final Consumer<String> onError;
    private volatile boolean closed;

    /** {@code onError} hears of a message that could not be served, if its sender awaits no answer. */
    public PipeEndpoint(Consumer<PmixMessage> send, Consumer<String> onError) {
        this.send = send;
        this.onError = onError;
    }

    public void tell(PmixMessage message) {
        send.accept(message.withId(0));
    }

    public void ask(PmixMessage message, Consumer<PmixMessage> onAnswer) {
        int id = ids.updateAndGet(last -> last == Integer.MAX_VALUE ? 1 : last + 1);
        asked.put(id, onAnswer);
        send.accept(message.withId(id));
        if (closed) {
            close();
        }
    }

    /** Gives an answer to its asker, and anything else to {@code serve} with the means to answer it. */
    public void receive(PmixMessage message, BiConsumer<PmixMessage, Consumer<PmixMessage>> serve) {
        if (message.kind() == Kind.ANSWER) {
            deliver(message.id(), message);
            return;
        }
        message.serveWith(serve, answer -> {
            if (message.id() != 0) {
                send.accept(answer.withId(message.id()));
            } else if (answer.status() == Status.ERROR) {
                onError.accept(message.kind() + " failed: " + Info.textOf(answer.infos(), ""));
            }
        });
    }

    public void close() {
        closed = true;
        asked.keySet().forEach(id -> deliver(id, PmixMessage.answer(Status.UNREACHABLE)));
    }

    private void deliver(int id, PmixMessage answer) {
        Consumer<PmixMessage> asker = asked.remove(id);
        if (asker != null) {
            asker.accept(answer);
        }
    }
}
