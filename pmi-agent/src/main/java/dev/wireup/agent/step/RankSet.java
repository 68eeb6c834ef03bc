package dev.wireup.agent.step;

import dev.wireup.tree.MalformedFrame;
import java.util.BitSet;
import java.util.List;
import java.util.StringJoiner;

/** An immutable set of ranks. Its text is ranges, such as {@code 0-3,8}, for people and for the wire alike. */
public final class RankSet {
    /** The most ranks in a step. */
    public static final int MAX_RANKS = 1 << 21;

    private final BitSet ranks;

    private RankSet(BitSet ranks) {
        this.ranks = ranks;
    }

    public static RankSet of(BitSet ranks) {
        return new RankSet((BitSet) ranks.clone());
    }

    public static RankSet of(List<Integer> ranks) {
        var bits = new BitSet();
        for (int rank : ranks) {
            bits.set(rank);
        }
        return new RankSet(bits);
    }

    public static RankSet world(int size) {
        var bits = new BitSet();
        bits.set(0, size);
        return new RankSet(bits);
    }

    /** Reads what {@link #toString} wrote on another node. */
    public static RankSet parse(String text) {
        var bits = new BitSet();
        try {
            for (String range : text.split(",", -1)) {
                int dash = range.indexOf('-');
                int first = Integer.parseInt(dash < 0 ? range : range.substring(0, dash));
                int last = Integer.parseInt(range.substring(dash + 1));
                if (first > last || last >= MAX_RANKS) {
                    throw new MalformedFrame("it sent a range of ranks that cannot be");
                }
                bits.set(first, last + 1);
            }
        } catch (NumberFormatException e) {
            throw new MalformedFrame("it sent a list of ranks that cannot be read");
        }
        return new RankSet(bits);
    }

    public boolean contains(int rank) {
        return rank >= 0 && ranks.get(rank);
    }

    public int lowest() {
        return ranks.nextSetBit(0);
    }

    public int highest() {
        return ranks.length() - 1;
    }

    /** The lowest member above {@code rank}, or -1. */
    public int after(int rank) {
        return ranks.nextSetBit(rank + 1);
    }

    public boolean intersects(RankSet other) {
        return ranks.intersects(other.ranks);
    }

    /** A copy that the caller may change. */
    public BitSet toBits() {
        return (BitSet) ranks.clone();
    }

    @Override
    public String toString() {
        var text = new StringJoiner(",");
        for (int first = lowest(), last; first >= 0; first = after(last)) {
            last = ranks.nextClearBit(first) - 1;
            text.add(first == last ? Integer.toString(first) : first + "-" + last);
        }
        return text.toString();
    }
}
