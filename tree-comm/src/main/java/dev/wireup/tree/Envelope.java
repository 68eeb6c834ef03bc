package dev.wireup.tree;

/**
 * A payload between the root and one member, with what it takes to deliver it.
 *
 * @param question the asker's number for a question and its answer
 */
public record Envelope(int channel, Lane lane, Kind kind, int question, byte[] payload) {
    /** A question gets one of the last two in return. */
    public enum Kind {
        MESSAGE,
        QUESTION,
        ANSWER,
        DECLINED
    }

    public static Envelope message(int channel, Lane lane, byte[] payload) {
        return new Envelope(channel, lane, Kind.MESSAGE, 0, payload);
    }
}
