package dev.wireup.tree.route;

/** Where a gather's sequence number stands against that of the round that is due. */
public enum RoundOrder {
    /** That round is over: skip it. */
    STALE,
    DUE,
    /** Hold it until the round that is due is over. */
    NEXT,
    /** No member sends a round before it has the result of the last but one, so this fails the step. */
    TOO_EARLY;

    public static RoundOrder of(int sequence, int due) {
        int ahead = sequence - due;
        if (ahead < 0) {
            return STALE;
        } else if (ahead > 1) {
            return TOO_EARLY;
        }
        return ahead == 0 ? DUE : NEXT;
    }

    /** Continues the sender's name. */
    public static String complaint(int sequence, int due) {
        return "sent round " + sequence + " of a collective when round " + due + " was due";
    }
}
