package dev.wireup.tree;

import java.util.ArrayList;
import java.util.List;

/**
 * Who is whose parent. The root is 0 and members count from 1. A parent's number is below its child's, and does not
 * depend on how many members there are, so they can be placed as they come.
 *
 * @param fanOut how many children a member has, or 0 for a binomial tree
 */
public record Shape(int fanOut) {
    public static final int ROOT = 0;

    /** Every member is the root's child. */
    public static final Shape FLAT = new Shape(RangeSet.LIMIT);

    public static final Shape BINOMIAL = new Shape(0);

    public static final Shape KARY = new Shape(8);

    /**
     * The node counts at which one shape gives way to the next. The defaults come from the benchmark's simulation.
     *
     * @param flat the most nodes of a flat tree
     * @param kary the most nodes of a k-ary tree; a larger one is binomial
     */
    public record Crossover(int flat, int kary) {
        public static final Crossover DEFAULT = new Crossover(16, 16_384);

        public Shape shapeFor(int nodes) {
            if (nodes <= flat) {
                return FLAT;
            }
            return nodes <= kary ? KARY : BINOMIAL;
        }
    }

    public boolean isFlat() {
        return fanOut == RangeSet.LIMIT;
    }

    public int parentOf(int member) {
        return fanOut == 0 ? member - Integer.highestOneBit(member) : (member - 1) / fanOut;
    }

    /** Those up to {@code highest}, ascending, which puts the larger subtrees first. */
    public List<Integer> childrenOf(int parent, int highest) {
        var children = new ArrayList<Integer>(0);
        if (fanOut == 0) {
            for (int bit = Math.max(1, 2 * Integer.highestOneBit(parent)); parent + bit <= highest; bit *= 2) {
                children.add(parent + bit);
            }
        } else {
            long first = (long) parent * fanOut + 1;
            for (long child = first; child < first + fanOut && child <= highest; child++) {
                children.add((int) child);
            }
        }
        return children;
    }

    /** Whether {@code top} or one of its descendants is among the members. */
    public boolean subtreeHolds(int top, RangeSet members) {
        if (members.contains(top)) {
            return true;
        }
        for (int child : childrenOf(top, members.highest())) {
            if (subtreeHolds(child, members)) {
                return true;
            }
        }
        return false;
    }
}
