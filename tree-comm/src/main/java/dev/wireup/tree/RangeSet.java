package dev.wireup.tree;

import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** An immutable set of ranks or members. Its size in memory and on the wire is that of its text, as in 0-3,8. */
public final class RangeSet {
    /** Every element is below this. */
    public static final int LIMIT = 1 << 21;

    public static final RangeSet EMPTY = new RangeSet(new int[0]);

    /** Ascending: where the first range starts, where it has ended, where the next starts, and so on. */
    private final int[] edges;

    private RangeSet(int[] edges) {
        this.edges = edges;
    }

    public static RangeSet below(int end) {
        return new RangeSet(new int[] {0, end});
    }

    public static RangeSet only(int element) {
        return new RangeSet(new int[] {element, element + 1});
    }

    public static RangeSet of(BitSet bits) {
        int[] edges = new int[2];
        int count = 0;
        for (int start = bits.nextSetBit(0); start >= 0; start = bits.nextSetBit(edges[count - 1])) {
            edges = count == edges.length ? Arrays.copyOf(edges, 2 * count) : edges;
            edges[count++] = start;
            edges[count++] = bits.nextClearBit(start);
        }
        return new RangeSet(Arrays.copyOf(edges, count));
    }

    public static RangeSet of(Collection<Integer> elements) {
        var bits = new BitSet();
        for (int element : elements) {
            bits.set(element);
        }
        return of(bits);
    }

    /** Reads what {@link #toString} wrote on another node. */
    public static RangeSet parse(String text) {
        String[] ranges =
                text.isEmpty() ? new String[0] : text.indexOf(',') < 0 ? new String[] {text} : text.split(",", -1);
        int[] edges = new int[2 * ranges.length];
        try {
            for (int index = 0; index < ranges.length; index++) {
                int dash = ranges[index].indexOf('-');
                int first = Integer.parseInt(dash < 0 ? ranges[index] : ranges[index].substring(0, dash));
                int last = Integer.parseInt(ranges[index].substring(dash + 1));
                if (first > last || last >= LIMIT || (index > 0 && first <= edges[2 * index - 1])) {
                    throw new MalformedFrame("it sent a range that cannot be");
                }
                edges[2 * index] = first;
                edges[2 * index + 1] = last + 1;
            }
        } catch (NumberFormatException e) {
            throw new MalformedFrame("it sent ranges that cannot be read");
        }
        return new RangeSet(edges);
    }

    public boolean contains(int element) {
        return edgesUpTo(element) % 2 == 1;
    }

    public boolean isEmpty() {
        return edges.length == 0;
    }

    public int size() {
        int size = 0;
        for (int index = 0; index < edges.length; index += 2) {
            size += edges[index + 1] - edges[index];
        }
        return size;
    }

    /** Or -1. */
    public int lowest() {
        return after(-1);
    }

    /** Or -1. */
    public int highest() {
        return isEmpty() ? -1 : edges[edges.length - 1] - 1;
    }

    /** The lowest element above this one, or -1. */
    public int after(int element) {
        int passed = edgesUpTo(element + 1);
        if (passed % 2 == 1) {
            return element + 1;
        }
        return passed == edges.length ? -1 : edges[passed];
    }

    public boolean intersects(RangeSet other) {
        for (int index = 0; index < edges.length; index += 2) {
            int next = other.after(edges[index] - 1);
            if (next >= 0 && next < edges[index + 1]) {
                return true;
            }
        }
        return false;
    }

    /** The elements that the other set has too. */
    public RangeSet within(RangeSet other) {
        BitSet common = toBits();
        common.and(other.toBits());
        return of(common);
    }

    public RangeSet without(RangeSet other) {
        BitSet rest = toBits();
        rest.andNot(other.toBits());
        return of(rest);
    }

    /** A copy that the caller may change. */
    public BitSet toBits() {
        var bits = new BitSet();
        for (int index = 0; index < edges.length; index += 2) {
            bits.set(edges[index], edges[index + 1]);
        }
        return bits;
    }

    /** For a person: "rank 3" or "ranks 0-3,8", cut short if it would fill a line. */
    public String describe(String noun) {
        String text = toString();
        int cut = text.indexOf(',', 60);
        return noun + (size() == 1 ? " " : "s ") + (cut < 0 ? text : text.substring(0, cut) + ",...");
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RangeSet set && Arrays.equals(edges, set.edges);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(edges);
    }

    @Override
    public String toString() {
        var text = new StringJoiner(",");
        for (int index = 0; index < edges.length; index += 2) {
            int last = edges[index + 1] - 1;
            text.add(edges[index] == last ? Integer.toString(last) : edges[index] + "-" + last);
        }
        return text.toString();
    }

    private int edgesUpTo(int element) {
        int found = Arrays.binarySearch(edges, element);
        return found >= 0 ? found + 1 : -found - 1;
    }
}
