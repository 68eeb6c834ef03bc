package dev.wireup.tree.route;

import static java.util.Objects.requireNonNull;

import dev.wireup.tree.Envelope;
import dev.wireup.tree.Lane;
import dev.wireup.tree.Timers;
import java.time.Duration;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The questions that the root or a member has asked, until each has all the answers that it will get. */
public final class Questions {
    private final Timers timers;
    private final Map<Integer, Open> open = new LinkedHashMap<>();
    private int asked;

    private record Open(
            BitSet awaited, Map<Integer, byte[]> answers, Timers.Timer deadline, Consumer<Map<Integer, byte[]>> done) {}

    public Questions(Timers timers) {
        this.timers = timers;
    }

    /** Returns what to send to the awaited. A patience of zero is no limit. */
    public Envelope ask(
            int channel, BitSet awaited, byte[] question, Duration patience, Consumer<Map<Integer, byte[]>> done) {
        int number = asked++;
        Timers.Timer deadline = awaited.isEmpty() || !patience.isZero()
                ? timers.schedule(awaited.isEmpty() ? Duration.ZERO : patience, () -> finish(number))
                : () -> {};
        open.put(number, new Open(awaited, new TreeMap<>(), deadline, done));
        return new Envelope(channel, Lane.CONTROL, Envelope.Kind.QUESTION, number, question);
    }

    /** One that is late, or is the member's second, is dropped. */
    public void onAnswer(int member, Envelope answer) {
        settle(answer.question(), member, answer.kind() == Envelope.Kind.ANSWER ? answer.payload() : null);
    }

    public void onGone(int member) {
        List.copyOf(open.keySet()).forEach(number -> settle(number, member, null));
    }

    private void settle(int number, int member, byte @Nullable [] answer) {
        Open question = open.get(number);
        if (question != null && question.awaited().get(member)) {
            question.awaited().clear(member);
            if (answer != null) {
                question.answers().put(member, answer);
            }
            if (question.awaited().isEmpty()) {
                finish(number);
            }
        }
    }

    private void finish(int number) {
        Open question = requireNonNull(open.remove(number));
        question.deadline().cancel();
        question.done().accept(question.answers());
    }
}
