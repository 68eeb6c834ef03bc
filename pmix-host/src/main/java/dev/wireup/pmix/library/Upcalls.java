package dev.wireup.pmix.library;

import dev.wireup.pmix.message.Info;
import dev.wireup.pmix.message.PipeEndpoint;
import dev.wireup.pmix.message.PmixMessage;
import dev.wireup.pmix.message.Proc;
import dev.wireup.pmix.message.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;

/**
 * libpmix's calls to its agent. They come on libpmix's thread, where a call back into it would deadlock, so each is
 * copied into a message and answered later.
 */
final class Upcalls {
    /** Marks an event that came from another node, so that it does not go back out. */
    static final String RELAYED = "wireup.relayed";

    /** More than any version has. Only the first 28 agree. */
    private static final int SLOTS = 64;

    private final PipeEndpoint agent;
    private final Arena forever = new Arena();
    private final long module = forever.allocate((long) SLOTS * Long.BYTES);
    private final Map<Long, Arena> lent = new ConcurrentHashMap<>();
    private final AtomicLong loans = new AtomicLong();
    private final long release = Native.closure(a -> takeBack(a[0]));
    private final long releaseAfterCall = Native.closure(a -> takeBack(a[1]));

    Upcalls(PipeEndpoint agent) {
        this.agent = agent;
        slot(0, this::connected);
        // The rank waits for the answer, or its exit could overtake the news that it has finalized.
        slot(1, a -> forStatus(PmixMessage.of(PmixMessage.Kind.FINALIZED, Structs.proc(a[0]), List.of()), a[2], a[3]));
        slot(
                2,
                a -> forStatus(
                        new PmixMessage(
                                PmixMessage.Kind.ABORT,
                                0,
                                (int) a[2],
                                Structs.proc(a[0]),
                                List.of(),
                                List.of(Info.text("", Structs.string(a[3])))),
                        a[6],
                        a[7]));
        slot(3, this::fence);
        slot(
                4,
                a -> forBlob(
                        new PmixMessage(
                                PmixMessage.Kind.MODEX,
                                0,
                                timeoutIn(a[1], a[2]),
                                Structs.proc(a[0]),
                                List.of(),
                                List.of()),
                        a[3],
                        a[4]));
        slot(
                5,
                a -> forStatus(
                        PmixMessage.of(PmixMessage.Kind.PUBLISH, Structs.proc(a[0]), Structs.infos(a[1], a[2])),
                        a[3],
                        a[4]));
        slot(6, this::lookUp);
        slot(
                7,
                a -> forStatus(
                        PmixMessage.of(PmixMessage.Kind.UNPUBLISH, Structs.proc(a[0]), Structs.strings(a[1])),
                        a[4],
                        a[5]));
        slot(8, this::spawn);
        slot(9, a -> forStatus(collective(PmixMessage.Kind.CONNECT, a, List.of()), a[4], a[5]));
        slot(10, a -> forStatus(collective(PmixMessage.Kind.DISCONNECT, a, List.of()), a[4], a[5]));
        // Every event goes to every node, and libpmix keeps its own list of who listens.
        slot(11, a -> Status.DONE_AT_ONCE);
        slot(12, a -> Status.DONE_AT_ONCE);
        slot(14, this::event);
        slot(
                15,
                a -> forInfos(
                        PmixMessage.of(PmixMessage.Kind.QUERY, Structs.proc(a[0]), Structs.queries(a[1], a[2])),
                        a[3],
                        a[4]));
        slot(16, this::toolConnected);
        slot(
                17,
                a -> forStatus(
                        PmixMessage.of(
                                PmixMessage.Kind.LOG,
                                Structs.proc(a[0]),
                                pair(Structs.infos(a[1], a[2]), Structs.infos(a[3], a[4]))),
                        a[5],
                        a[6]));
        slot(
                19,
                a -> forInfos(
                        new PmixMessage(
                                PmixMessage.Kind.CONTROL,
                                0,
                                0,
                                Structs.proc(a[0]),
                                Structs.procs(a[1], a[2]),
                                Structs.infos(a[3], a[4])),
                        a[5],
                        a[6]));
    }

    long module() {
        return module;
    }

    /** A callback for an operation's end, which frees the loan that it is given. */
    long releaseAfterCall() {
        return releaseAfterCall;
    }

    /** Keeps the memory until libpmix gives this number back. */
    long lend(Arena arena) {
        long loan = loans.incrementAndGet();
        lent.put(loan, arena);
        return loan;
    }

    int takeBack(long loan) {
        Arena arena = lent.remove(loan);
        if (arena != null) {
            arena.close();
        }
        return Status.SUCCESS;
    }

    private void slot(int index, ToIntFunction<long[]> upcall) {
        Structs.MEMORY.putLong(module + (long) index * Long.BYTES, Native.closure(a -> {
            try {
                return upcall.applyAsInt(a);
            } catch (RuntimeException e) {
                agent.tell(PmixMessage.of(
                        PmixMessage.Kind.FAILED,
                        Proc.NOBODY,
                        List.of(Info.text("", "upcall " + index + " failed: " + e))));
                return Status.ERROR;
            }
        }));
    }

    private int connected(long[] a) {
        agent.tell(PmixMessage.of(PmixMessage.Kind.CONNECTED, Structs.proc(a[0]), List.of()));
        return Status.DONE_AT_ONCE;
    }

    private int fence(long[] a) {
        byte[] blob = Structs.bytes(a[4], a[5]);
        Structs.MEMORY.freeMemory(a[4]);
        return forBlob(collective(PmixMessage.Kind.FENCE, a, List.of(Info.bytes("", blob))), a[6], a[7]);
    }

    private int lookUp(long[] a) {
        return ask(
                PmixMessage.of(
                        PmixMessage.Kind.LOOKUP,
                        Structs.proc(a[0]),
                        pair(Structs.strings(a[1]), Structs.infos(a[2], a[3]))),
                answer -> {
                    try (var arena = new Arena()) {
                        Native.call(
                                a[4],
                                answer.status(),
                                answer.infos().isEmpty() ? 0 : arena.published(answer.infos()),
                                answer.infos().size(),
                                a[5]);
                    }
                });
    }

    private int spawn(long[] a) {
        return ask(
                PmixMessage.of(
                        PmixMessage.Kind.SPAWN,
                        Structs.proc(a[0]),
                        pair(Structs.apps(a[3], a[4]), Structs.infos(a[1], a[2]))),
                answer -> {
                    try (var arena = new Arena()) {
                        Native.call(
                                a[5],
                                answer.status(),
                                arena.proc(new Proc(Info.textOf(answer.infos(), "namespace"), 0)),
                                a[6]);
                    }
                });
    }

    private int event(long[] a) {
        List<Info> infos = new ArrayList<>(Structs.infos(a[3], a[4]));
        if (Info.find(infos, RELAYED).isEmpty()) {
            infos.add(0, Info.scalar("", Info.UINT32, a[2] & 0xFF));
            agent.tell(new PmixMessage(PmixMessage.Kind.EVENT, 0, (int) a[0], Structs.proc(a[1]), List.of(), infos));
        }
        return Status.DONE_AT_ONCE;
    }

    private int toolConnected(long[] a) {
        return ask(PmixMessage.of(PmixMessage.Kind.CONNECTED, Proc.NOBODY, List.of()), answer -> {
            try (var arena = new Arena()) {
                Native.call(a[2], answer.status(), arena.proc(new Proc("tool-" + loans.incrementAndGet(), 0)), a[3]);
            }
        });
    }

    private int forStatus(PmixMessage message, long callback, long data) {
        return ask(message, answer -> {
            if (callback != 0) {
                Native.call(callback, answer.status(), data);
            }
        });
    }

    private int forBlob(PmixMessage message, long callback, long data) {
        return ask(message, answer -> {
            var arena = new Arena();
            byte[] blob = answer.status() == Status.SUCCESS ? answer.blob() : new byte[0];
            Native.call(
                    callback,
                    answer.status(),
                    blob.length == 0 ? 0 : arena.bytes(blob),
                    blob.length,
                    data,
                    release,
                    lend(arena));
        });
    }

    private int forInfos(PmixMessage message, long callback, long data) {
        return ask(message, answer -> {
            var arena = new Arena();
            List<Info> infos = answer.infos();
            Native.call(
                    callback,
                    answer.status(),
                    infos.isEmpty() ? 0 : arena.infos(infos),
                    infos.size(),
                    data,
                    release,
                    lend(arena));
        });
    }

    private int ask(PmixMessage message, Consumer<PmixMessage> onAnswer) {
        agent.ask(message, onAnswer);
        return Status.SUCCESS;
    }

    private static PmixMessage collective(PmixMessage.Kind kind, long[] a, List<Info> infos) {
        return new PmixMessage(kind, 0, timeoutIn(a[2], a[3]), Proc.NOBODY, Structs.procs(a[0], a[1]), infos);
    }

    /** In seconds, or 0. It travels as the message's status. */
    private static int timeoutIn(long directives, long count) {
        return (int) Info.numberOf(Structs.infos(directives, count), "pmix.timeout");
    }

    private static List<Info> pair(List<Info> subjects, List<Info> directives) {
        return List.of(Info.array("", Info.INFO, subjects), Info.array("", Info.INFO, directives));
    }
}
