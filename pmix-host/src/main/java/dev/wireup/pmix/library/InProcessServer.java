package dev.wireup.pmix.library;

import static java.util.Objects.requireNonNull;

import com.kenai.jffi.Library;
import dev.wireup.pmix.message.Info;
import dev.wireup.pmix.message.PipeEndpoint;
import dev.wireup.pmix.message.PmixMessage;
import dev.wireup.pmix.message.PmixMessage.Kind;
import dev.wireup.pmix.message.Proc;
import dev.wireup.pmix.message.Status;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** libpmix's server, in the child JVM that {@link ChildServer} starts. It is never stopped, since that may hang. */
final class InProcessServer {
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

    private final PipeEndpoint agent;
    private final Map<Long, Consumer<PmixMessage>> modexes = new ConcurrentHashMap<>();
    private final Set<String> namespaces = new HashSet<>();
    private @Nullable Library library;
    private @Nullable Upcalls upcalls;
    private long onModex;
    private long modexCount;

    /** {@code toAgent} is called on any thread. */
    InProcessServer(Consumer<PmixMessage> toAgent) {
        agent = new PipeEndpoint(
                toAgent, error -> toAgent.accept(PmixMessage.of(Kind.FAILED, Proc.NOBODY, Info.text(error))));
    }

    /** From one thread, which is not libpmix's. */
    void receive(PmixMessage message) {
        agent.receive(message, this::serve);
    }

    private void serve(PmixMessage message, Consumer<PmixMessage> reply) {
        try (var arena = new Arena()) {
            switch (message.kind()) {
                case START -> reply.accept(start(message.infos(), arena));
                case REGISTER -> reply.accept(register(message, arena));
                case FORGET -> {
                    namespaces.remove(message.who().namespace());
                    call("PMIx_server_deregister_nspace", arena.proc(message.who()), upcalls().releaseAfterCall, 0);
                }
                case RESET -> reply.accept(reset(arena));
                case EVENT -> notifyClients(message);
                case MODEX -> {
                    modexes.put(++modexCount, reply);
                    require("PMIx_server_dmodex_request", arena.proc(message.who()), onModex, modexCount);
                }
                default -> reply.accept(PmixMessage.answer(Status.NOT_SUPPORTED));
            }
        }
    }

    /** The first info lists the files to try, and the rest are for libpmix. */
    private PmixMessage start(List<Info> infos, Arena arena) {
        if (upcalls != null) {
            return PmixMessage.answer(Status.SUCCESS);
        }
        try {
            library = LibraryFile.open(
                    infos.get(0).items().stream().map(Info::text).toList());
            ClientGuard.install(library);
        } catch (IOException e) {
            return PmixMessage.answer(Status.NOT_FOUND, Info.text(String.valueOf(e.getMessage())));
        }
        SETTINGS.forEach((name, value) -> Native.callLibc("setenv", arena.string(name), arena.string(value), 1));
        upcalls = new Upcalls(agent);
        onModex = Native.closure(a -> {
            Info blob = Info.bytes("", Structs.bytes(a[1], a[2]));
            requireNonNull(modexes.remove(a[3])).accept(PmixMessage.answer((int) a[0], blob));
            return Status.SUCCESS;
        });
        long directives = new Arena().infos(infos.subList(1, infos.size()));
        require("PMIx_server_init", upcalls.module, directives, infos.size() - 1);
        call("PMIx_Register_event_handler", 0, 0, 0, 0, upcalls.eventHandler(), 0, 0);
        return PmixMessage.answer(Status.SUCCESS);
    }

    /** With no callback libpmix waits until it is done, even for no namespace, which shows that its thread runs. */
    private PmixMessage reset(Arena arena) {
        if (upcalls != null) {
            // A late answer to a modex would pass for one to the next job's question of that number.
            if (upcalls.hasLeftovers() || !modexes.isEmpty()) {
                return PmixMessage.answer(Status.NOT_SUPPORTED);
            }
            namespaces.add("none");
            namespaces.forEach(name -> call("PMIx_server_deregister_nspace", arena.proc(Proc.all(name)), 0, 0));
            namespaces.clear();
        }
        return PmixMessage.answer(Status.SUCCESS);
    }

    /** Open MPI compares these strings to tell which ranks share a socket, a cache or a core. */
    private Info withLocality(Info fact, Arena arena) {
        String cpus = Info.textOf(fact.items(), Info.CPU_SET);
        if (cpus.isEmpty()) {
            return fact;
        }
        long cpuSet = arena.allocate(2L * Long.BYTES);
        long text = arena.allocate(Long.BYTES);
        var items = new ArrayList<>(fact.items());
        if (call("PMIx_Parse_cpuset_string", arena.string(cpus), cpuSet) == Status.SUCCESS
                && call("PMIx_server_generate_locality_string", cpuSet, text) == Status.SUCCESS
                && Structs.MEMORY.getAddress(text) != 0) {
            items.add(Info.text("pmix.locstr", Structs.string(Structs.MEMORY.getAddress(text))));
            Structs.MEMORY.freeMemory(Structs.MEMORY.getAddress(text));
        }
        return Info.array(fact.key(), Info.INFO, items);
    }

    /** Answers with each local process's variables. */
    private PmixMessage register(PmixMessage message, Arena arena) {
        if (upcalls == null) {
            return PmixMessage.answer(Status.NOT_FOUND);
        }
        long namespace = arena.proc(message.who());
        namespaces.add(message.who().namespace());
        var facts = new ArrayList<Info>();
        for (Info fact : message.infos()) {
            facts.add(withLocality(fact, arena));
        }
        require(
                "PMIx_server_register_nspace",
                namespace,
                message.procs().size(),
                arena.infos(facts),
                facts.size(),
                0,
                0);
        int user = Native.callLibc("geteuid");
        int group = Native.callLibc("getegid");
        var environments = new ArrayList<Info>();
        for (Proc proc : message.procs()) {
            long variables = arena.allocate(Long.BYTES);
            require("PMIx_server_register_client", arena.proc(proc), user, group, 0, 0, 0);
            require("PMIx_server_setup_fork", arena.proc(proc), variables);
            long list = Structs.MEMORY.getAddress(variables);
            environments.add(Info.list(Structs.strings(list)));
            for (long at = list; Structs.MEMORY.getAddress(at) != 0; at += Long.BYTES) {
                Structs.MEMORY.freeMemory(Structs.MEMORY.getAddress(at));
            }
            Structs.MEMORY.freeMemory(list);
        }
        return PmixMessage.answer(Status.SUCCESS, environments);
    }

    /** The first info is the range. */
    private void notifyClients(PmixMessage event) {
        var infos = new ArrayList<>(event.infos().subList(1, event.infos().size()));
        infos.add(Info.flag(Upcalls.RELAYED));
        var arena = new Arena();
        long loan = upcalls().lend(arena);
        long source = arena.proc(event.who());
        long range = event.infos().get(0).number();
        long done = upcalls().releaseAfterCall;
        int status =
                call("PMIx_Notify_event", event.status(), source, range, arena.infos(infos), infos.size(), done, loan);
        if (status != Status.SUCCESS) {
            upcalls().takeBack(loan);
        }
    }

    private Upcalls upcalls() {
        return requireNonNull(upcalls);
    }

    private int call(String function, long... arguments) {
        long address = requireNonNull(library).getSymbolAddress(function);
        if (address == 0) {
            throw new IllegalStateException("libpmix lacks " + function);
        }
        return Native.call(address, arguments);
    }

    private void require(String function, long... arguments) {
        int status = call(function, arguments);
        if (status != Status.SUCCESS && status != Status.DONE_AT_ONCE) {
            throw new IllegalStateException(function + " returned " + status);
        }
    }
}
