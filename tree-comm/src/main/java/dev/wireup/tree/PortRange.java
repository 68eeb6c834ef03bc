package dev.wireup.tree;

import java.util.BitSet;
import java.util.Optional;

/**
 * The ports that a listener may take, since a firewall lets only those through.
 *
 * @param ports empty to leave the choice to the kernel
 */
public record PortRange(RangeSet ports) {
    public static final PortRange ANY = new PortRange(RangeSet.EMPTY);

    private static final int HIGHEST = 65_535;

    /**
     * Reads {@code A-B}, MPICH's {@code A:B} and {@code A..B}, one port, or Open MPI's list of these with commas.
     * MPICH's {@code 0:0} and Open MPI's {@code -1} mean any port. Empty if the text is none of these.
     */
    public static Optional<PortRange> parse(String text) {
        if (text.strip().matches("-1|0(\\s*[-:]\\s*0)?")) {
            return Optional.of(ANY);
        }
        var ports = new BitSet();
        for (String part : text.split(",", -1)) {
            String[] ends = part.split("[-:]|\\.\\.", 2);
            int low = numberIn(ends[0]);
            int high = numberIn(ends[ends.length - 1]);
            if (!isRange(low, high)) {
                return Optional.empty();
            }
            ports.set(low, high + 1);
        }
        return Optional.of(new PortRange(RangeSet.of(ports)));
    }

    public static PortRange read(PayloadReader in) {
        RangeSet ports = in.ranges();
        if (ports.contains(0) || (!ports.isEmpty() && ports.highest() > HIGHEST)) {
            throw new MalformedFrame("it sent a port that cannot be");
        }
        return new PortRange(ports);
    }

    public PayloadWriter writeTo(PayloadWriter out) {
        return out.ranges(ports);
    }

    public boolean isAny() {
        return ports.isEmpty();
    }

    /** As {@link #parse} reads it. */
    @Override
    public String toString() {
        return isAny() ? "0" : ports.toString();
    }

    private static int numberIn(String text) {
        return text.strip().matches("\\d{1,5}") ? Integer.parseInt(text.strip()) : -1;
    }

    private static boolean isRange(int low, int high) {
        return low >= 1 && low <= high && high <= HIGHEST;
    }
}
