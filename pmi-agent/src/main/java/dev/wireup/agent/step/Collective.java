package dev.wireup.agent.step;

import dev.wireup.tree.RangeSet;

/**
 * A series of fences or rings. Its name in the tree spells out the members, so that the root can tell from any one
 * node's word whom a round waits for.
 */
public record Collective(RangeSet members, String name) {
    private static final String PMIX = "pmix";
    private static final String RING = "ring";

    /** {@code group} is the client's own text for the members and the tag. */
    public static Collective fence(RangeSet members, String group) {
        return new Collective(members, members + " " + group);
    }

    public static Collective ring(RangeSet members) {
        return fence(members, RING);
    }

    public static Collective pmixFence(RangeSet members) {
        return fence(members, PMIX);
    }

    public boolean isOfPmix() {
        return name.endsWith(PMIX);
    }

    public static Collective parse(String name) {
        return new Collective(RangeSet.parse(name.substring(0, Math.max(0, name.indexOf(' ')))), name);
    }

    /** Continues "waiting for it ...". */
    public String place() {
        return name.endsWith(RING) ? "in a ring exchange" : "in a fence";
    }
}
