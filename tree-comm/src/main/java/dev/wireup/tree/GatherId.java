package dev.wireup.tree;

import org.jspecify.annotations.Nullable;

/** Names one of a step's gathers: the {@code sequence}-th of that name. */
public record GatherId(String name, int sequence) {
    public PayloadWriter writeTo(PayloadWriter payload) {
        return payload.text(name).number(sequence);
    }

    public static GatherId read(PayloadReader payload) {
        return new GatherId(payload.text(), payload.number());
    }

    // A record's own equals and hashCode are linked on first use, which shows in a launch.
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof GatherId id && sequence == id.sequence && name.equals(id.name);
    }

    @Override
    public int hashCode() {
        return name.hashCode() * 31 + sequence;
    }
}
