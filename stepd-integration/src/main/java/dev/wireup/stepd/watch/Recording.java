package dev.wireup.stepd.watch;

/**
 * What nodes do and send unasked.
 *
 * @param records each rank's life, when it ends
 * @param hold where the ranks of step 0 are stopped for a debugger
 */
public record Recording(boolean records, Trace trace, Hold hold) {
    /** Where a rank is stopped until the root releases it. */
    public enum Hold {
        NOWHERE,
        ON_EXEC,
        IN_INIT
    }

    /** How much of PMI's requests and replies. */
    public enum Trace {
        NONE,
        WITHOUT_VALUES,
        WITH_VALUES
    }
}
