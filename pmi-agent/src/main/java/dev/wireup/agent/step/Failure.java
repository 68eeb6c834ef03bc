package dev.wireup.agent.step;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.protocol.Request;

/**
 * Why a step failed.
 *
 * @param rank the culprit, or {@link #NO_RANK}
 * @param host where it happened, or empty
 * @param exitStatus from 1 to 255
 */
public record Failure(int rank, String host, int exitStatus, String message, Kind kind) {

    public static final int NO_RANK = -1;

    /** For causes that bring no status of their own. */
    private static final int GENERAL_STATUS = 1;

    /** In lower case, these names are part of the hooks and of the report. */
    public enum Kind {
        EXIT,
        SIGNAL,
        ABORT,
        /** One that MPICH or its kin made on an error of their own. A verdict calls it an abort like any other. */
        LIBRARY_ABORT,
        NO_FINALIZE,
        MISSING_RANK,
        FENCE_TIMEOUT,
        LOST_NODE,
        ERROR
    }

    public Failure as(Kind otherKind) {
        return new Failure(rank, host, exitStatus, message, otherKind);
    }

    /** {@code what} continues "rank N on HOST ...". */
    public static Failure ofRank(int rank, String host, Kind kind, int exitStatus, String what) {
        return new Failure(rank, host, exitStatus, "rank " + rank + " on " + host + " " + what, kind);
    }

    public static Failure ofRank(int rank, String host, Kind kind, String what) {
        return ofRank(rank, host, kind, GENERAL_STATUS, what);
    }

    public static Failure ofAbort(int rank, String host, Request.Abort abort) {
        // Only the low byte of a code survives exit(), and an abort must never look like success.
        int status = (abort.code() & 0xFF) == 0 ? GENERAL_STATUS : abort.code() & 0xFF;
        // MPICH 5 sends the bare word "abort".
        boolean saysMore = !abort.message().isBlank() && !abort.message().equals("abort");
        String words = saysMore ? ": " + ByteStrings.readable(abort.message()) : "";
        // Their error codes are large, where a program's own is meant as an exit status.
        Kind kind = abort.code() > 0xFF ? Kind.LIBRARY_ABORT : Kind.ABORT;
        return ofRank(rank, host, kind, status, "aborted with code " + abort.code() + words);
    }

    public static Failure ofHost(String host, String message) {
        return new Failure(NO_RANK, host, GENERAL_STATUS, message, Kind.ERROR);
    }

    public static Failure ofStep(String message) {
        return ofHost("", message);
    }
}
