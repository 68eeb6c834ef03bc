package dev.wireup.protocol;

import java.util.LinkedHashSet;
import java.util.List;

/**
 * The members of a PMI 1.2 group barrier.
 *
 * @param text the field as sent; ranks meet only when theirs are equal
 * @param ranks the members when the scope is {@link Scope#LISTED}
 */
public record Group(String text, Scope scope, List<Integer> ranks, int tag) {
    /** What a fence with no group means. */
    public static final Group WORLD = new Group("WORLD:0", Scope.WORLD, List.of(), 0);

    /** How the members are named. */
    public enum Scope {
        WORLD,
        NODE,
        LISTED
    }

    static Group parse(String text) throws InvalidField {
        int colon = text.lastIndexOf(':');
        String members = colon < 0 ? text : text.substring(0, colon);
        try {
            int tag = colon < 0 ? 0 : Integer.parseInt(text.substring(colon + 1));
            if (members.equals("WORLD") || members.equals("NODE")) {
                return new Group(text, Scope.valueOf(members), List.of(), tag);
            }
            var ranks = new LinkedHashSet<Integer>();
            for (String rank : members.split(",", -1)) {
                if (!ranks.add(Integer.parseInt(rank))) {
                    throw new InvalidField("invalid_group");
                }
            }
            return new Group(text, Scope.LISTED, List.copyOf(ranks), tag);
        } catch (NumberFormatException e) {
            throw new InvalidField("invalid_group");
        }
    }
}
