package dev.wireup.pmix.node;

import static java.util.Objects.requireNonNull;

import dev.wireup.agent.node.LocalRank;
import dev.wireup.agent.node.NodeCore;
import dev.wireup.agent.node.PmixCalls;
import dev.wireup.agent.node.PmixCollectives;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.StepAlreadyFailed;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.pmix.library.ChildServer;
import dev.wireup.pmix.message.Info;
import dev.wireup.pmix.message.PipeEndpoint;
import dev.wireup.pmix.message.PmixMessage;
import dev.wireup.pmix.message.PmixMessage.Kind;
import dev.wireup.pmix.message.Proc;
import dev.wireup.pmix.message.Status;
import dev.wireup.protocol.Request;
import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.Lane;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PendingAnswer;
import dev.wireup.tree.Timers;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.member.TreeMember;
import dev.wireup.tree.service.MemberService;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * One libpmix server and the steps that it serves. It answers what a step can, and passes the rest on. Agent thread
 * only.
 */
public final class PmixNode implements TreeMember.Listener {
    /** It passes twice, so that a job that was suspended meanwhile still has one whole turn. */
    private static final Duration HALF_PATIENCE = Duration.ofSeconds(30);

    private final EventLoop loop;
    private final String host;
    private final PmixSettings settings;
    private final TreeMember.Channel tree;
    private final ChildServer server;
    private final PipeEndpoint library;
    private final PmixCollectives collectives;
    private final CollectiveUpcalls collectiveUpcalls;
    private final ClientQueries queries;
    private final Map<String, Namespace> namespaces = new LinkedHashMap<>();
    private final Map<String, Reconnections> reconnections = new HashMap<>();
    /** The steps whose ranks have been told of the server. The others have no PMIx to lose. */
    private final Set<String> served = new HashSet<>();

    private String trouble = "";
    private boolean servesGroups;

    /** Starts the server, and does not wait for it. {@code folder} is for a server whose settings name none. */
    public PmixNode(MemberService service, String host, PmixSettings settings, String folder) throws IOException {
        this.host = host;
        this.settings = settings;
        loop = service.loop();
        server = settings.server().start();
        server.attach(message -> loop.post(() -> onLibrary(message)), () -> loop.post(this::onServerGone));
        library = new PipeEndpoint(server::send, this::fail);
        tree = service.tree().open(ChannelIds.PMIX, this);
        collectives = new PmixCollectives(service.tree(), host, loop);
        collectiveUpcalls = new CollectiveUpcalls(collectives, host);
        boolean spawns = settings.features().contains(PmixSettings.Feature.SPAWN);
        queries = new ClientQueries(namespaces.values(), spawns, this::askRoot);
        String home = settings.folder().isEmpty() ? folder : settings.folder();
        var directives = new ArrayList<>(List.of(
                Info.list(settings.libraries().stream().map(Info::text).toList()),
                Info.text("pmix.hname", host),
                Info.text("pmix.srvr.tmpdir", home),
                Info.text("pmix.sys.tmpdir", home),
                Info.flag("pmix.srvr.share")));
        if (settings.features().contains(PmixSettings.Feature.TOOLS)) {
            directives.add(Info.flag("pmix.srvr.tool"));
        }
        library.ask(PmixMessage.of(Kind.START, Proc.NOBODY, directives), this::noteTrouble);
    }

    /** Completes with each rank's variables when the step is laid out, or with why there are none. */
    public CompletableFuture<List<Map<String, String>>> add(Namespace namespace) {
        var variables = new CompletableFuture<List<Map<String, String>>>();
        int others = namespaces.values().stream()
                .mapToInt(each -> each.ranks().size())
                .sum();
        String name = namespace.step().name();
        PmixCalls step = namespace.core().pmix();
        namespaces.put(name, namespace);
        if (settings.features().contains(PmixSettings.Feature.NO_PMI)) {
            step.withholdPmi();
        }
        collectives.add(namespace.core());
        step.whenFailed(cause -> variables.completeExceptionally(new StepAlreadyFailed(cause)));
        step.offer(layout -> {
            collectiveUpcalls.onLayout(namespace.step(), layout);
            askOrGiveUp(namespace.registration(layout, others), answer -> {
                noteTrouble(answer);
                if (answer.status() != Status.SUCCESS) {
                    variables.completeExceptionally(new IOException(trouble));
                    return;
                }
                served.add(name);
                step.beforeClientVanishes(() -> {
                    if (server.isEnding()) {
                        onServerGone();
                    }
                });
                tellRoot(PmixMessage.of(Kind.REGISTER, Proc.all(name)));
                variables.complete(
                        answer.infos().stream().map(each -> toMap(each, step)).toList());
            });
        });
        return variables;
    }

    /** No rank starts before the answer, so no other wait would name a server that hangs. */
    private void askOrGiveUp(PmixMessage question, Consumer<PmixMessage> onAnswer) {
        var deadline = new AtomicReference<Timers.Timer>();
        deadline.set(loop.schedule(HALF_PATIENCE, () -> deadline.set(loop.schedule(HALF_PATIENCE, this::giveUp))));
        library.ask(question, answer -> {
            requireNonNull(deadline.get()).cancel();
            onAnswer.accept(answer);
        });
    }

    private void giveUp() {
        trouble = "libpmix's server has not answered in " + Timers.describe(HALF_PATIENCE.plus(HALF_PATIENCE));
        server.kill();
    }

    /** Returns whether the server has ended with this, its last step. */
    public boolean remove(String name) {
        if (namespaces.remove(name) != null) {
            tellRoot(PmixMessage.of(Kind.FORGET, Proc.all(name)));
        }
        served.remove(name);
        reconnections.remove(name);
        boolean ends = namespaces.isEmpty() && settings.folder().isEmpty();
        if (ends) {
            server.stop();
        }
        return ends;
    }

    @Override
    public void onMessage(byte[] payload) {
        PmixMessage message = PmixMessage.decode(payload);
        String name = message.who().namespace();
        switch (message.kind()) {
            case CONTROL -> signal(message);
            case REGISTER -> {
                Layout layout = Layout.read(new PayloadReader(message.blob()));
                var step = new StepIdentity(message.status(), name, layout.size());
                collectiveUpcalls.onLayout(step, layout);
                library.tell(PmixMessage.of(message.kind(), message.who(), Namespace.factsOf(step, layout)));
            }
            case FORGET -> {
                collectiveUpcalls.forget(name);
                library.tell(message);
            }
            default -> library.tell(message);
        }
    }

    @Override
    public void onQuestion(byte[] payload, PendingAnswer asker) {
        PmixMessage question = PmixMessage.decode(payload);
        if (question.kind() == Kind.QUERY) {
            List<Info> found = ProcessQueries.answer(question.infos().get(0), host, namespaces);
            asker.send(PmixMessage.answer(Status.SUCCESS, found).encode());
        } else {
            library.ask(question, answer -> asker.send(answer.encode()));
        }
    }

    private void tellRoot(PmixMessage message) {
        tree.sendToRoot(Lane.CONTROL, message.encode());
    }

    private void askRoot(PmixMessage question, Consumer<PmixMessage> reply) {
        tree.ask(question.encode(), answer -> reply.accept(PmixMessage.answerIn(answer)));
    }

    private void onLibrary(PmixMessage message) {
        library.receive(message, this::serve);
    }

    private void serve(PmixMessage message, Consumer<PmixMessage> reply) {
        Namespace namespace = namespaces.get(message.who().namespace());
        LocalRank rank =
                namespace == null ? null : namespace.rank(message.who().rank()).orElse(null);
        switch (message.kind()) {
            case FENCE, CONNECT, DISCONNECT -> collectiveUpcalls.enter(message, reply);
            case GROUP -> enterGroup(message, reply);
            case MODEX -> askRoot(message, inTime(message, reply));
            case FAILED -> fail(Info.textOf(message.infos(), ""));
            case QUERY -> queries.answer(message, reply);
            case EVENT -> tellRoot(message);
            case LOG, CONTROL -> askRoot(message, reply);
            default -> {
                if (namespace != null && rank != null) {
                    serveRank(message, namespace, rank, reply);
                } else {
                    // A tool may attach, and ask.
                    boolean greets = message.kind() == Kind.CONNECTED || message.kind() == Kind.FINALIZED;
                    reply.accept(PmixMessage.answer(greets ? Status.SUCCESS : Status.NOT_SUPPORTED));
                }
            }
        }
    }

    private void enterGroup(PmixMessage message, Consumer<PmixMessage> reply) {
        Stream<LocalRank> clients = namespaces.values().stream()
                .flatMap(each -> each.ranks().stream())
                .filter(rank -> rank.isInitialised() && !rank.hasDeparted());
        Optional<String> whyNot =
                servesGroups ? Optional.empty() : LoadedLibpmix.whyNoGroups(server.process(), clients);
        servesGroups = whyNot.isEmpty();
        whyNot.ifPresentOrElse(this::report, () -> collectiveUpcalls.enterGroup(message, reply));
    }

    /** Answers for the client's own timeout, if it gave one. The operation itself goes on. */
    private Consumer<PmixMessage> inTime(PmixMessage message, Consumer<PmixMessage> reply) {
        if (message.status() <= 0) {
            return reply;
        }
        var waiting = new ArrayDeque<>(List.of(reply));
        Consumer<PmixMessage> once =
                answer -> Optional.ofNullable(waiting.poll()).ifPresent(first -> first.accept(answer));
        Duration timeout = Duration.ofSeconds(message.status());
        Timers.Timer deadline = loop.schedule(timeout, () -> once.accept(PmixMessage.answer(Status.TIMEOUT)));
        return once.andThen(answer -> deadline.cancel());
    }

    private void serveRank(PmixMessage message, Namespace namespace, LocalRank rank, Consumer<PmixMessage> reply) {
        NodeCore core = namespace.core();
        switch (message.kind()) {
            case CONNECTED -> {
                core.pmix().onConnected(rank);
                reconnections
                        .computeIfAbsent(namespace.step().name(), unused -> new Reconnections(loop))
                        .onConnected(rank.rank(), () -> reply.accept(PmixMessage.answer(Status.SUCCESS)));
            }
            case FINALIZED -> {
                core.pmix().onFinalized(rank);
                reply.accept(PmixMessage.answer(Status.SUCCESS));
            }
            case PUBLISH -> new PmixNames(core, rank, loop, reply).publish(message);
            case LOOKUP -> new PmixNames(core, rank, loop, reply).lookUp(message, Duration.ZERO);
            case UNPUBLISH -> new PmixNames(core, rank, loop, reply).unpublish(message);
            case SPAWN ->
                core.onRequest(rank, PmixSpawns.toRequest(message), child -> reply.accept(PmixSpawns.toAnswer(child)));
            case ABORT -> {
                String words = Info.textOf(message.infos(), "");
                core.onRequest(
                        rank, new Request.Abort(message.status(), words.equals("N/A") ? "" : words), unused -> {});
                // The rank exits on the answer, which its peers must not notice before the cause is known.
                core.pmix().whenFailed(cause -> reply.accept(PmixMessage.answer(Status.SUCCESS)));
            }
            default -> reply.accept(PmixMessage.answer(Status.NOT_SUPPORTED));
        }
    }

    private void signal(PmixMessage order) {
        for (Namespace namespace : namespaces.values()) {
            String name = namespace.step().name();
            for (int local = 0; local < namespace.ranks().size(); local++) {
                var proc = new Proc(name, namespace.ranks().get(local).rank());
                if (order.procs().contains(proc) || order.procs().contains(Proc.all(name))) {
                    namespace.signal().accept(local, order.status());
                }
            }
        }
    }

    private void noteTrouble(PmixMessage answer) {
        if (answer.status() != Status.SUCCESS && trouble.isEmpty()) {
            trouble = answer.infos().isEmpty()
                    ? "libpmix's server did not start"
                    : answer.infos().get(0).text();
        }
    }

    private void onServerGone() {
        server.awaitFurtherKills();
        String lastWords = server.lastWords();
        String ended = "has ended" + (lastWords.isEmpty() ? "" : ": " + lastWords);
        trouble = trouble.isEmpty() ? "libpmix's server " + ended : trouble;
        library.close();
        report(ended);
    }

    private void fail(String error) {
        report("is in trouble: " + error);
    }

    /** Ranks that have all finalized can do without the server. */
    private void report(String what) {
        for (Namespace each : namespaces.values()) {
            if (served.contains(each.step().name()) && each.core().pmix().isNeeded()) {
                each.core().report(Failure.ofHost(host, "the PMIx server on " + host + " " + what));
            }
        }
    }

    private static Map<String, String> toMap(Info variables, PmixCalls step) {
        var map = new LinkedHashMap<String, String>();
        if (step.toleratesFaults()) {
            map.put("OMPI_MCA_mpi_ft_enable", "1");
        }
        for (Info variable : variables.items()) {
            String[] parts = variable.text().split("=", 2);
            map.put(parts[0], parts[1]);
        }
        return map;
    }
}
