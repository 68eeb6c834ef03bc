package dev.wireup.tree;

/**
 * A limit on input that a small heap lowers, as under {@code ulimit -v}. A named limit is better than no memory.
 *
 * @param usual the limit that the manual states
 */
public record HeapLimit(long usual, long inForce) {
    /** {@code heapBytesEach} is how much heap one unit may take, with all of its copies. */
    public static HeapLimit of(long usual, int heapBytesEach) {
        return new HeapLimit(usual, Math.min(usual, Runtime.getRuntime().maxMemory() / heapBytesEach));
    }

    public boolean isPassedBy(long amount) {
        return amount > inForce;
    }

    /** As in "the limit of 65536". */
    public String describeCount() {
        return describe(Long.toString(inForce), Long.toString(usual));
    }

    /** As in "the limit of 16 MiB". */
    public String describeBytes() {
        return describe(inUnits(inForce), inUnits(usual));
    }

    private String describe(String now, String usually) {
        return "the limit of " + now
                + (inForce < usual ? " (lowered from " + usually + " for lack of memory; see ulimit -v and -d)" : "");
    }

    private static String inUnits(long bytes) {
        return bytes >= 1 << 20 ? (bytes >> 20) + " MiB" : (bytes >> 10) + " KiB";
    }
}
