package dev.wireup.pmix.memo;

import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import java.util.List;

/**
 * A request, or its answer.
 *
 * @param id the asker's number for it, or 0 if it wants no answer
 * @param status an answer's, or a request's own code
 */
public record Memo(Kind kind, int id, int status, Proc who, List<Proc> procs, List<Info> infos) {
    /** Those before {@code ANSWER} are libpmix's upcalls. */
    public enum Kind {
        CONNECTED,
        FINALIZED,
        ABORT,
        FENCE,
        MODEX,
        PUBLISH,
        LOOKUP,
        UNPUBLISH,
        SPAWN,
        CONNECT,
        DISCONNECT,
        EVENT,
        QUERY,
        LOG,
        CONTROL,
        ANSWER,
        /** To libpmix: start. */
        START,
        /** To libpmix: a namespace and its local processes. Through the root: a namespace exists. */
        REGISTER,
        /** A namespace has ended, on one node or on all. */
        FORGET,
        /** From libpmix's side: it could not do what it was told. */
        FAILED
    }

    public static Memo of(Kind kind, Proc who, List<Info> infos) {
        return new Memo(kind, 0, 0, who, List.of(), infos);
    }

    public static Memo answer(int status, List<Info> infos) {
        return new Memo(Kind.ANSWER, 0, status, Proc.NOBODY, List.of(), infos);
    }

    public static Memo answer(int status) {
        return answer(status, List.of());
    }

    public static Memo decode(byte[] payload) {
        var in = new PayloadReader(payload);
        return new Memo(
                in.choice(Kind.values()),
                in.number(),
                in.number(),
                Proc.read(in),
                in.list(() -> Proc.read(in)),
                in.list(() -> Info.read(in)));
    }

    public byte[] encode() {
        PayloadWriter out =
                who.writeTo(new PayloadWriter().choice(kind).number(id).number(status));
        return out.list(procs, proc -> proc.writeTo(out))
                .list(infos, info -> info.writeTo(out))
                .toBytes();
    }

    Memo withId(int other) {
        return new Memo(kind, other, status, who, procs, infos);
    }

    /** The opaque data of a fence or a modex. */
    public byte[] blob() {
        return infos.isEmpty() ? new byte[0] : infos.get(0).data();
    }
}
