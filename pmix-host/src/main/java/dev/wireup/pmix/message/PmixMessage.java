package dev.wireup.pmix.message;

import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * A request, or its answer.
 *
 * @param id on the pipe to libpmix's server, the asker's number for it; or 0 if it wants no answer
 * @param status an answer's, or a request's own code
 */
public record PmixMessage(Kind kind, int id, int status, Proc who, List<Proc> procs, List<Info> infos) {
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
        /** The first info is the group's name, and the second whether it is being destructed. Directives follow. */
        GROUP,
        EVENT,
        QUERY,
        LOG,
        CONTROL,
        ANSWER,
        /** To libpmix: start. */
        START,
        /**
         * To libpmix: a namespace and its local processes. To the root: the node has that. From the root: a step
         * elsewhere has this id, as the status, and this layout, as the blob.
         */
        REGISTER,
        /** A namespace has ended, on one node or on all. */
        FORGET,
        /** To libpmix: forget every namespace, and answer once that is done. It refuses if more would remain. */
        RESET,
        /** From libpmix's side: it could not do what it was told. */
        FAILED
    }

    public static PmixMessage of(Kind kind, Proc who, List<Info> infos) {
        return new PmixMessage(kind, 0, 0, who, List.of(), infos);
    }

    public static PmixMessage of(Kind kind, Proc who, Info... infos) {
        return of(kind, who, List.of(infos));
    }

    public static PmixMessage answer(int status, List<Info> infos) {
        return new PmixMessage(Kind.ANSWER, 0, status, Proc.NOBODY, List.of(), infos);
    }

    public static PmixMessage answer(int status, Info... infos) {
        return answer(status, List.of(infos));
    }

    /** For a question on the tree, which nobody may have answered. */
    public static PmixMessage answerIn(Optional<byte[]> payload) {
        return payload.map(PmixMessage::decode).orElse(answer(Status.UNREACHABLE));
    }

    public static PmixMessage decode(byte[] payload) {
        var in = new PayloadReader(payload);
        return new PmixMessage(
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

    /** A client can make the server throw, and gets an error for it. */
    public void serveWith(BiConsumer<PmixMessage, Consumer<PmixMessage>> server, Consumer<PmixMessage> reply) {
        try {
            server.accept(this, reply);
        } catch (RuntimeException e) {
            reply.accept(answer(Status.ERROR, Info.text(e.toString())));
        }
    }

    public PmixMessage with(int otherStatus, List<Proc> otherProcs) {
        return new PmixMessage(kind, id, otherStatus, who, otherProcs, infos);
    }

    PmixMessage withId(int other) {
        return new PmixMessage(kind, other, status, who, procs, infos);
    }

    /** The opaque data of a fence or a modex. */
    public byte[] blob() {
        return infos.isEmpty() ? new byte[0] : infos.get(0).data();
    }
}
