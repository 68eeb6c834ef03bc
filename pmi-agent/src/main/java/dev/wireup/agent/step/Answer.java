package dev.wireup.agent.step;

import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.RangeSet;

/** To any {@link Message} that is a question: the value when granted, and otherwise the reason, if there is one. */
public record Answer(boolean granted, String text) {
    public static final Answer DONE = granted("");
    public static final Answer MISSING = refused("");

    public static Answer granted(String value) {
        return new Answer(true, value);
    }

    public static Answer granted(RangeSet ranks) {
        return granted(ranks.toString());
    }

    public static Answer refused(String reason) {
        return new Answer(false, reason);
    }

    public static Answer decode(byte[] payload) {
        var in = new PayloadReader(payload);
        return new Answer(in.flag(), in.text());
    }

    public RangeSet ranks() {
        return RangeSet.parse(text);
    }

    public byte[] encode() {
        return new PayloadWriter().flag(granted).text(text).toBytes();
    }
}
