package dev.wireup.protocol;

import java.util.Arrays;
import java.util.Optional;

/** Writes {@code PMI_process_mapping}, from which an MPI library learns which ranks share a node. */
public final class ProcessMapping {
    public static final String KEY = "PMI_process_mapping";

    private ProcessMapping() {}

    /**
     * Lists every rank.
     *
     * @param nodeOfRank nodes numbered from 0 without gaps
     * @return nothing when the text would be too long for MPICH 4
     */
    public static Optional<String> format(int[] nodeOfRank) {
        return format(nodeOfRank, Limits.MAPPING_BYTES);
    }

    /** Lists only as many ranks as the layout takes to repeat, which MPICH and its kin understand. */
    public static Optional<String> formatRepeating(int[] nodeOfRank) {
        return format(Arrays.copyOf(nodeOfRank, periodOf(nodeOfRank)));
    }

    /** Lists every rank, or gives nothing if that takes more bytes than these. */
    public static Optional<String> format(int[] nodeOfRank, int maxBytes) {
        var text = new StringBuilder("(vector");
        int rank = 0;
        while (rank < nodeOfRank.length && text.length() < maxBytes) {
            int first = nodeOfRank[rank];
            int each = run(nodeOfRank, rank, first);
            int count = 1;
            rank += each;
            while (run(nodeOfRank, rank, first + count) == each) {
                rank += each;
                count++;
            }
            text.append(",(" + first + "," + count + "," + each + ")");
        }
        text.append(')');
        return text.length() > maxBytes ? Optional.empty() : Optional.of(text.toString());
    }

    /** The fewest ranks after which the layout repeats. The last repeat may be cut short. */
    private static int periodOf(int[] nodeOfRank) {
        // For each rank, the longest start of the layout that also ends there.
        int[] overlaps = new int[nodeOfRank.length];
        int overlap = 0;
        for (int rank = 1; rank < nodeOfRank.length; rank++) {
            while (overlap > 0 && nodeOfRank[rank] != nodeOfRank[overlap]) {
                overlap = overlaps[overlap - 1];
            }
            overlap += nodeOfRank[rank] == nodeOfRank[overlap] ? 1 : 0;
            overlaps[rank] = overlap;
        }
        return nodeOfRank.length - overlap;
    }

    /** How many ranks in a row, starting at {@code from}, are on {@code node}. */
    private static int run(int[] nodeOfRank, int from, int node) {
        int rank = from;
        while (rank < nodeOfRank.length && nodeOfRank[rank] == node) {
            rank++;
        }
        return rank - from;
    }
}
