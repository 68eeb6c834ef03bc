package dev.wireup.protocol;

/** What a request is answered with. {@link Call#encode} puts it in the request's wire version. */
public sealed interface Reply {
    /** The replies that carry no field. */
    enum Simple implements Reply {
        DONE,
        MISSING,
        MAXES
    }

    /** Answers {@code init}. When refused, the version is our highest. */
    record Version(boolean accepted, int version, int subversion) implements Reply {}

    /** Answers {@code initack} and {@code fullinit}. The parent is a kvsname, or empty. */
    record Identity(int rank, int size, int appnum, String parent) implements Reply {}

    /** A value, a name, a port or a number. */
    record Value(String value, boolean holdsNewline) implements Reply {
        /** Looks for a newline once, since every rank may get the same value. */
        public Value(String value) {
            this(value, value.indexOf('\n') >= 0);
        }
    }

    /** Ends a fence. */
    record Released(int tag) implements Reply {}

    /** A rank's place in the ring, and what its neighbours gave it. */
    record Neighbours(int position, String left, String right) implements Reply {}

    /** An error. The reason is one word, as MPICH 5 needs. */
    record Refused(String reason) implements Reply {}
}
