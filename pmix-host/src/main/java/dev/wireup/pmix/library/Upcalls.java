package dev.wireup.pmix.library;

import static dev.wireup.pmix.library.Structs.infos;
import static dev.wireup.pmix.library.Structs.procs;

import dev.wireup.pmix.message.Info;
import dev.wireup.pmix.message.PipeEndpoint;
import dev.wireup.pmix.message.PmixMessage;
import dev.wireup.pmix.message.PmixMessage.Kind;
import dev.wireup.pmix.message.Proc;
import dev.wireup.pmix.message.Status;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;

/**
 * libpmix's calls to us. They come on libpmix's thread, where a call back into it would deadlock, so each is copied
 * into a message and answered later. Each gets its arguments as {@code a}, in the order of {@code pmix_server.h}.
 */
final class Upcalls {
    /** Marks an event that came from another node, so that it does not go back out. */
    static final String RELAYED = "wireup.relayed";

    /** More than any version has. Only the first 28 agree. */
    private static final int SLOTS = 64;

    final long module = new Arena().allocate((long) SLOTS * Long.BYTES);
    /** A callback for an operation's end, which frees the loan that it is given. */
    final long releaseAfterCall = Native.closure(a -> takeBack(a[1]));

    private final PipeEndpoint agent;
    private final Map<Long, Arena> lent = new ConcurrentHashMap<>();
    private final AtomicLong loans = new AtomicLong();
    private final long release = Native.closure(a -> takeBack(a[0]));
    private final Set<String> groups = ConcurrentHashMap.newKeySet();
    private volatile boolean hasEvents;

    Upcalls(PipeEndpoint agent) {
        this.agent = agent;
        slot(0, this::connected);
        // The rank waits for the answer, or its exit could overtake the news that it has finalized.
        slot(1, a -> forStatus(from(a, Kind.FINALIZED, List.of()), a[2], a[3]));
        slot(2, this::abort);
        slot(3, this::fence);
        slot(4, a -> forBlob(from(a, Kind.MODEX, List.of()).with(timeoutIn(a[1], a[2]), List.of()), a[3], a[4]));
        slot(5, a -> forStatus(from(a, Kind.PUBLISH, infos(a[1], a[2])), a[3], a[4]));
        slot(6, this::lookUp);
        slot(7, a -> forStatus(from(a, Kind.UNPUBLISH, Structs.strings(a[1])), a[4], a[5]));
        slot(8, this::spawn);
        slot(9, a -> forStatus(collective(a, Kind.CONNECT), a[4], a[5]));
        slot(10, a -> forStatus(collective(a, Kind.DISCONNECT), a[4], a[5]));
        // Every event goes to every node, and libpmix keeps its own list of who listens.
        slot(11, a -> Status.DONE_AT_ONCE);
        slot(12, a -> Status.DONE_AT_ONCE);
        slot(14, this::event);
        slot(15, a -> forInfos(from(a, Kind.QUERY, Structs.queries(a[1], a[2])), a[3], a[4]));
        slot(16, this::toolConnected);
        slot(17, a -> forStatus(from(a, Kind.LOG, pair(infos(a[1], a[2]), infos(a[3], a[4]))), a[5], a[6]));
        slot(19, a -> forInfos(from(a, Kind.CONTROL, infos(a[3], a[4])).with(0, procs(a[1], a[2])), a[5], a[6]));
        slot(25, this::group);
    }

    /** A handler for the server's own process. It alone hears of the events that stay on this node. */
    long eventHandler() {
        return Native.closure(a -> {
            hasEvents = true;
            return a[7] == 0 ? Status.SUCCESS : Native.call(a[7], Status.SUCCESS, 0, 0, 0, 0, a[8]);
        });
    }

    /** Whether libpmix holds events or groups. They outlast their namespace, so a later job would meet them. */
    boolean hasLeftovers() {
        return hasEvents || !groups.isEmpty();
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
                agent.tell(PmixMessage.of(Kind.FAILED, Proc.NOBODY, Info.text("upcall " + index + " failed: " + e)));
                return Status.ERROR;
            }
        }));
    }

    /** libpmix 4 has let the client in already, and gives no callback. */
    private int connected(long[] a) {
        PmixMessage greeting = from(a, Kind.CONNECTED, List.of());
        return a[2] == 0 ? tell(greeting) : forStatus(greeting, a[2], a[3]);
    }

    private int abort(long[] a) {
        PmixMessage abort = from(a, Kind.ABORT, List.of(Info.text(Structs.string(a[3]))));
        return forStatus(abort.with((int) a[2], List.of()), a[6], a[7]);
    }

    private int fence(long[] a) {
        byte[] blob = Structs.bytes(a[4], a[5]);
        Structs.MEMORY.freeMemory(a[4]);
        return forBlob(collective(a, Kind.FENCE, Info.bytes("", blob)), a[6], a[7]);
    }

    private int group(long[] a) {
        List<Info> directives = infos(a[4], a[5]);
        boolean destructs = (int) a[0] != 0;
        String name = Structs.string(a[1]);
        if (destructs) {
            groups.remove(name);
        } else {
            groups.add(name);
        }
        if (destructs && Info.numberOf(directives, "pmix.grp.lcl") != 0) {
            // libpmix 5 would take a later answer for two.
            return Status.DONE_AT_ONCE;
        }
        directives.addAll(0, List.of(Info.text(name), Info.scalar("", Info.BOOL, destructs ? 1 : 0)));
        return forInfos(
                PmixMessage.of(Kind.GROUP, Proc.NOBODY, directives).with(timeoutIn(a[4], a[5]), procs(a[2], a[3])),
                a[6],
                a[7]);
    }

    private int lookUp(long[] a) {
        return ask(from(a, Kind.LOOKUP, pair(Structs.strings(a[1]), infos(a[2], a[3]))), answer -> {
            List<Info> found = answer.infos();
            try (var arena = new Arena()) {
                Native.call(a[4], answer.status(), found.isEmpty() ? 0 : arena.published(found), found.size(), a[5]);
            }
        });
    }

    private int spawn(long[] a) {
        return ask(
                from(a, Kind.SPAWN, pair(Structs.apps(a[3], a[4]), infos(a[1], a[2]))),
                answer -> callWithProc(a[5], answer, Info.textOf(answer.infos(), "namespace"), a[6]));
    }

    private int toolConnected(long[] a) {
        PmixMessage greeting = PmixMessage.of(Kind.CONNECTED, Proc.NOBODY);
        return ask(greeting, answer -> callWithProc(a[2], answer, "tool-" + loans.incrementAndGet(), a[3]));
    }

    private int event(long[] a) {
        hasEvents = true;
        List<Info> infos = infos(a[3], a[4]);
        if (Info.find(infos, RELAYED).isEmpty()) {
            infos.add(0, Info.scalar("", Info.UINT32, a[2] & 0xFF));
            agent.tell(PmixMessage.of(Kind.EVENT, Structs.proc(a[1]), infos).with((int) a[0], List.of()));
        }
        return Status.DONE_AT_ONCE;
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
            long address = blob.length == 0 ? 0 : arena.bytes(blob);
            Native.call(callback, answer.status(), address, blob.length, data, release, lend(arena));
        });
    }

    private int forInfos(PmixMessage message, long callback, long data) {
        return ask(message, answer -> {
            var arena = new Arena();
            long address = answer.infos().isEmpty() ? 0 : arena.infos(answer.infos());
            Native.call(callback, answer.status(), address, answer.infos().size(), data, release, lend(arena));
        });
    }

    private int tell(PmixMessage message) {
        agent.tell(message);
        return Status.DONE_AT_ONCE;
    }

    private int ask(PmixMessage message, Consumer<PmixMessage> onAnswer) {
        agent.ask(message, onAnswer);
        return Status.SUCCESS;
    }

    private static void callWithProc(long callback, PmixMessage answer, String namespace, long data) {
        try (var arena = new Arena()) {
            Native.call(callback, answer.status(), arena.proc(new Proc(namespace, 0)), data);
        }
    }

    /** For an upcall whose first argument is the process that it is about. */
    private static PmixMessage from(long[] a, Kind kind, List<Info> infos) {
        return PmixMessage.of(kind, Structs.proc(a[0]), infos);
    }

    private static PmixMessage collective(long[] a, Kind kind, Info... infos) {
        return PmixMessage.of(kind, Proc.NOBODY, infos).with(timeoutIn(a[2], a[3]), procs(a[0], a[1]));
    }

    /** In seconds, or 0. It travels as the message's status. */
    private static int timeoutIn(long directives, long count) {
        return (int) Info.numberOf(infos(directives, count), "pmix.timeout");
    }

    private static List<Info> pair(List<Info> subjects, List<Info> directives) {
        return List.of(Info.list(subjects), Info.list(directives));
    }
}
