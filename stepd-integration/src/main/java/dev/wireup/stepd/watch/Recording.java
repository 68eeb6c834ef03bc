package dev.wireup.stepd.watch;

/**
 * What nodes send unasked.
 *
 * @param records each rank's life, when it ends
 */
public record Recording(boolean records, Trace trace) {
    /** How much of PMI's requests and replies. */
    public enum Trace {
        NONE,
        WITHOUT_VALUES,
        WITH_VALUES
    }
}
