package dev.wireup.agent.step;

import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.RangeSet;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.StringJoiner;
import java.util.TreeMap;

/**
 * A series of like rounds over some ranks of one step, or of several. Its name in the tree spells all of that out, so
 * that the root can tell from any one node's word whom a round waits for.
 */
public record Collective(Kind kind, SortedMap<Integer, RangeSet> ranksByStep, String name) {
    /** All but the first two are PMIx's. */
    public enum Kind {
        FENCE,
        RING,
        PMIX_FENCE,
        CONNECT,
        DISCONNECT,
        GROUP
    }

    /** Collectives of the same kind and ranks are apart if their tags differ. */
    public static Collective of(Kind kind, Map<Integer, RangeSet> ranksByStep, String tag) {
        var sorted = new TreeMap<>(ranksByStep);
        var members = new StringJoiner(";");
        for (Map.Entry<Integer, RangeSet> step : sorted.entrySet()) {
            members.add(step.getKey() + ":" + step.getValue());
        }
        return new Collective(kind, sorted, kind + " " + members + " " + tag);
    }

    /** The same among the MPI programs of this number, where each rank runs several in a row. */
    public Collective inProgram(int program) {
        return program == 0 ? this : new Collective(kind, ranksByStep, name.replaceFirst(" ", "#" + program + " "));
    }

    public static Collective parse(String name) {
        String[] words = name.split(" ", 3);
        var ranksByStep = new TreeMap<Integer, RangeSet>();
        try {
            for (String step : words[1].split(";", -1)) {
                String[] parts = step.split(":", 2);
                ranksByStep.put(Integer.parseInt(parts[0]), RangeSet.parse(parts[1]));
            }
            return new Collective(Kind.valueOf(words[0].replaceFirst("#\\d{1,9}$", "")), ranksByStep, name);
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new MalformedFrame("it named a collective that cannot be");
        }
    }

    /** What {@link #inProgram} was given, or 0. */
    public int program() {
        int end = kind.name().length();
        return name.charAt(end) == '#' ? Integer.parseInt(name.substring(end + 1, name.indexOf(' '))) : 0;
    }

    public Set<Integer> steps() {
        return ranksByStep.keySet();
    }

    public boolean spansSteps() {
        return ranksByStep.size() > 1;
    }

    public RangeSet ranksOf(int step) {
        return ranksByStep.getOrDefault(step, RangeSet.EMPTY);
    }

    /** libpmix then hides which of a node's ranks have come, until all have. */
    public boolean isOfPmix() {
        return kind != Kind.FENCE && kind != Kind.RING;
    }

    /** Continues "waiting for it ...". */
    public String place() {
        return switch (kind) {
            case FENCE, PMIX_FENCE -> "in a fence";
            case RING -> "in a ring exchange";
            case CONNECT -> "in a connect";
            case DISCONNECT -> "in a disconnect";
            case GROUP -> "in a group operation";
        };
    }
}
