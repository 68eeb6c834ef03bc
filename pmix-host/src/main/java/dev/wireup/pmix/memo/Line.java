package dev.wireup.pmix.memo;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** One end of a conversation in memos. Each question is answered once, if only by the line's end. Any thread. */
public final class Line {
    private final Consumer<Memo> send;
    private final Map<Integer, Consumer<Memo>> asked = new ConcurrentHashMap<>();
    private final AtomicInteger ids = new AtomicInteger();
    private final Consumer<String> onError;
    private volatile boolean closed;

    /** {@code onError} hears of a memo that could not be served, if its sender awaits no answer. */
    public Line(Consumer<Memo> send, Consumer<String> onError) {
        this.send = send;
        this.onError = onError;
    }

    public void tell(Memo memo) {
        send.accept(memo.withId(0));
    }

    public void ask(Memo memo, Consumer<Memo> onAnswer) {
        int id = ids.updateAndGet(last -> last == Integer.MAX_VALUE ? 1 : last + 1);
        asked.put(id, onAnswer);
        send.accept(memo.withId(id));
        if (closed) {
            close();
        }
    }

    /** Gives an answer to its asker, and anything else to {@code serve} with the means to answer it. */
    public void receive(Memo memo, BiConsumer<Memo, Consumer<Memo>> serve) {
        if (memo.kind() == Memo.Kind.ANSWER) {
            deliver(memo.id(), memo);
            return;
        }
        Consumer<Memo> reply = answer -> {
            if (memo.id() != 0) {
                send.accept(answer.withId(memo.id()));
            } else if (answer.status() == Status.ERROR) {
                onError.accept(memo.kind() + " failed: " + Info.textOf(answer.infos(), ""));
            }
        };
        try {
            serve.accept(memo, reply);
        } catch (RuntimeException e) {
            reply.accept(Memo.answer(Status.ERROR, List.of(Info.text("", e.toString()))));
        }
    }

    public void close() {
        closed = true;
        asked.keySet().forEach(id -> deliver(id, Memo.answer(Status.UNREACHABLE)));
    }

    private void deliver(int id, Memo answer) {
        Consumer<Memo> asker = asked.remove(id);
        if (asker != null) {
            asker.accept(answer);
        }
    }
}
