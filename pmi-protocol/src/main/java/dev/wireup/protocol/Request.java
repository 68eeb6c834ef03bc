package dev.wireup.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a rank asks for, in either wire version. */
public sealed interface Request {
    /** The first line on a Unix connection, written by the embedder: it says whose connection this is. No reply. */
    record Attach(int rank) implements Request {
        public byte[] encode() {
            return ("cmd=wireup_attach version=1 rank=" + rank + "\n").getBytes(ISO_8859_1);
        }
    }

    /** PMI-1's way to claim a rank over {@code PMI_PORT}. */
    record InitAck(int id) implements Request {}

    /** Opens, or opens again, a conversation in one version. */
    record Init(int version, int subversion) implements Request {
        /** The reply, which depends on nothing but the request. */
        public Reply.Version negotiate() {
            if (version == 1 && subversion >= 0 && subversion <= 2) {
                return new Reply.Version(true, 1, 2);
            }
            return new Reply.Version(version == 2 && subversion == 0, 2, 0);
        }
    }

    /** PMI-2's second step. The ids are what the client offers as its {@code PMI_ID}. */
    record FullInit(List<Integer> ids) implements Request {}

    /** The requests that carry no field. */
    enum Simple implements Request {
        GET_MAXES,
        GET_APPNUM,
        GET_KVS_NAME,
        GET_UNIVERSE_SIZE,
        DISCONNECT,
        FINALIZE
    }

    /** An empty {@code kvsName} means the rank's own step, here and in {@link Get}. */
    record Put(String kvsName, String key, String value) implements Request {}

    /** Never waits for a missing key. */
    record Get(String kvsName, String key) implements Request {}

    /** With no group, a fence of the whole step. */
    record Fence(@Nullable Group group) implements Request {}

    /** Asks for a fact about the step. */
    record GetJobAttribute(String key) implements Request {}

    /** Seen by the node's ranks with no fence. */
    record PutNodeAttribute(String key, String value) implements Request {}

    /** With {@code waits}, the reply is held until a rank of the node puts the key: if threaded, even this one. */
    record GetNodeAttribute(String key, boolean waits, boolean threaded) implements Request {}

    /** Gives {@code left} to the rank before this one and {@code right} to the rank after it. */
    record Ring(String left, String right) implements Request {}

    /** Claims a service name for a port. */
    record Publish(String service, String port) implements Request {}

    /** Finds a published port. */
    record Lookup(String service) implements Request {}

    /** Frees a service name. */
    record Unpublish(String service) implements Request {}

    /** Starts one more step, whose KVS begins with {@code preput}. */
    record Spawn(List<Program> programs, Map<String, String> preput) implements Request {}

    /** One program of a {@link Spawn}. */
    record Program(int ranks, List<String> command, Map<String, String> info) {
        /** An info key of this and a name sets a variable, as PMIx can. */
        public static final String VARIABLE = "env:";
    }

    /** Asks whether another step's KVS can be read. */
    record Connect(String kvsName) implements Request {}

    /** Ends the step. No reply. */
    record Abort(int code, String message) implements Request {}

    /** A well-framed request that cannot be served. The reason is one word, as MPICH 5 needs. */
    record Unservable(String reason) implements Request {}
}
