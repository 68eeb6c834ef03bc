package dev.wireup.tree;

import java.util.function.Consumer;

/** The way back to whoever has asked a question. Use it once, now or later. Agent thread only. */
public record PendingAnswer(int channel, int question, Consumer<Envelope> toAsker) {
    public void send(byte[] answer) {
        send(Lane.CONTROL, answer);
    }

    /** The answer arrives after all that was sent on that lane before it. */
    public void send(Lane lane, byte[] answer) {
        toAsker.accept(new Envelope(channel, lane, Envelope.Kind.ANSWER, question, answer));
    }

    /** The asker goes on without an answer. */
    public void decline() {
        toAsker.accept(new Envelope(channel, Lane.CONTROL, Envelope.Kind.DECLINED, question, new byte[0]));
    }
}
