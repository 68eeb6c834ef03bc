package dev.wireup.pmix.library;

import static java.util.Objects.requireNonNull;

import com.kenai.jffi.Library;
import dev.wireup.pmix.memo.Info;
import dev.wireup.pmix.memo.Line;
import dev.wireup.pmix.memo.Memo;
import dev.wireup.pmix.memo.Proc;
import dev.wireup.pmix.memo.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** libpmix's server in this JVM. A process can have only one, and it is never stopped, since that may hang. */
public final class InProcessServer implements Server {
    private static final Map<String, String> SETTINGS = Map.of(
            // MUNGE would make every rank's start depend on a daemon that we do not need.
            "PMIX_MCA_psec",
            "native",
            // The shared-memory stores need the same libpmix in the client, and leave files.
            "PMIX_MCA_gds",
            "hash",
            // A fence of one node would otherwise end without our seeing it.
            "PMIX_MCA_pmix_server_fence_localonly_opt",
            "0",
            // Probing for displays can stall.
            "HWLOC_COMPONENTS",
            "-gl");

    private final BlockingQueue<Memo> inbox = new LinkedBlockingQueue<>();
    private final Line host;
    private final Map<Long, Consumer<Memo>> modexes = new ConcurrentHashMap<>();
    private @Nullable Library library;
    private @Nullable Upcalls upcalls;
    private long onModex;
    private long modexCount;

    /** {@code toHost} is called on any thread. */
    public InProcessServer(Consumer<Memo> toHost) {
        host = new Line(toHost);
        var thread = new Thread(this::run, "wireup-pmix");
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void send(Memo memo) {
        inbox.add(memo);
    }

    @Override
    public boolean stop() {
        return false;
    }

    private void run() {
        try {
            while (true) {
                host.receive(inbox.take(), this::serve);
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException("nothing interrupts libpmix's host", e);
        }
    }

    private void serve(Memo memo, Consumer<Memo> reply) {
        try (var arena = new Arena()) {
            switch (memo.kind()) {
                case START -> reply.accept(start(memo.infos(), arena));
                case REGISTER -> reply.accept(register(memo, arena));
                case FORGET ->
                    call(
                            "PMIx_server_deregister_nspace",
                            arena.proc(memo.who()),
                            upcalls().releaseAfterCall(),
                            0);
                case EVENT -> notifyClients(memo);
                case MODEX -> {
                    modexes.put(++modexCount, reply);
                    require("PMIx_server_dmodex_request", arena.proc(memo.who()), onModex, modexCount);
                }
                default -> reply.accept(Memo.answer(Status.NOT_SUPPORTED));
            }
        }
    }

    /** The first info lists the files to try, and the rest are for libpmix. */
    private Memo start(List<Info> infos, Arena arena) {
        for (Info file : infos.get(0).items()) {
            library = library == null ? Library.openLibrary(file.text(), Library.LAZY | Library.GLOBAL) : library;
        }
        if (library == null || library.getSymbolAddress("PMIx_Info_load") == 0) {
            return Memo.answer(
                    Status.NOT_FOUND,
                    List.of(Info.text(
                            "",
                            "libpmix 4 or newer was not found; install libpmix2"
                                    + " (Debian) or pmix (Fedora), or set WIREUP_PMIX_LIBRARY")));
        }
        SETTINGS.forEach((name, value) -> Native.callLibc("setenv", arena.string(name), arena.string(value), 1));
        upcalls = new Upcalls(host);
        onModex = Native.closure(a -> {
            requireNonNull(modexes.remove(a[3]))
                    .accept(Memo.answer((int) a[0], List.of(Info.bytes("", Structs.bytes(a[1], a[2])))));
            return Status.SUCCESS;
        });
        require(
                "PMIx_server_init",
                upcalls.module(),
                new Arena().infos(infos.subList(1, infos.size())),
                infos.size() - 1);
        return Memo.answer(Status.SUCCESS);
    }

    /** Answers with each local process's variables. */
    private Memo register(Memo memo, Arena arena) {
        require(
                "PMIx_server_register_nspace",
                arena.proc(memo.who()),
                memo.procs().size(),
                arena.infos(memo.infos()),
                memo.infos().size(),
                0,
                0);
        int user = Native.callLibc("geteuid");
        int group = Native.callLibc("getegid");
        var environments = new ArrayList<Info>();
        for (Proc proc : memo.procs()) {
            long variables = arena.allocate(Long.BYTES);
            require("PMIx_server_register_client", arena.proc(proc), user, group, 0, 0, 0);
            require("PMIx_server_setup_fork", arena.proc(proc), variables);
            long list = Structs.MEMORY.getAddress(variables);
            environments.add(Info.array("", Info.INFO, Structs.strings(list)));
            for (long at = list; Structs.MEMORY.getAddress(at) != 0; at += Long.BYTES) {
                Structs.MEMORY.freeMemory(Structs.MEMORY.getAddress(at));
            }
            Structs.MEMORY.freeMemory(list);
        }
        return Memo.answer(Status.SUCCESS, environments);
    }

    /** The first info is the range. */
    private void notifyClients(Memo event) {
        var infos = new ArrayList<>(event.infos().subList(1, event.infos().size()));
        infos.add(Info.flag(Upcalls.RELAYED));
        var arena = new Arena();
        long loan = upcalls().lend(arena);
        if (call(
                        "PMIx_Notify_event",
                        event.status(),
                        arena.proc(event.who()),
                        event.infos().get(0).number(),
                        arena.infos(infos),
                        infos.size(),
                        upcalls().releaseAfterCall(),
                        loan)
                != Status.SUCCESS) {
            upcalls().takeBack(loan);
        }
    }

    private Upcalls upcalls() {
        return requireNonNull(upcalls);
    }

    private int call(String function, long... arguments) {
        return Native.call(requireNonNull(library).getSymbolAddress(function), arguments);
    }

    private void require(String function, long... arguments) {
        int status = call(function, arguments);
        if (status != Status.SUCCESS && status != Status.DONE_AT_ONCE) {
            throw new IllegalStateException(function + " returned " + status);
        }
    }
}
