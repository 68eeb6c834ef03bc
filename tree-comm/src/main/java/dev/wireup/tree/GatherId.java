package dev.wireup.tree;

import org.jspecify.annotations.Nullable;

/** Names one gather: the {@code sequence}-th of that name in that step. */
public record GatherId(int step, String name, int sequence) {
    PayloadWriter write() {
        return new PayloadWriter().text(name).number(sequence);
    }

    static GatherId read(int step, PayloadReader payload) {
        return new GatherId(step, payload.text(), payload.number());
    }

    // A record's own equals and hashCode are linked on first use, which takes a tenth of a launch.
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof GatherId id && step == id.step && sequence == id.sequence && name.equals(id.name);
    }

    @Override
    public int hashCode() {
        return (name.hashCode() * 31 + step) * 31 + sequence;
    }
}
