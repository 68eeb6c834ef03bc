package dev.wireup.protocol;

import java.util.Optional;

/** Writes {@code PMI_process_mapping}, from which an MPI library learns which ranks share a node. */
public final class ProcessMapping {
    public static final String KEY = "PMI_process_mapping";

    private ProcessMapping() {}

    /**
     * Lists every rank, since Intel MPI does not repeat a short list.
     *
     * @param nodeOfRank nodes numbered from 0 without gaps
     * @return nothing when the text would be too long for MPICH 4; the libraries then compare host names
     */
    public static Optional<String> format(int[] nodeOfRank) {
        var text = new StringBuilder("(vector");
        int rank = 0;
        while (rank < nodeOfRank.length && text.length() < Limits.MAPPING_BYTES) {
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
        return text.length() > Limits.MAPPING_BYTES ? Optional.empty() : Optional.of(text.toString());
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
