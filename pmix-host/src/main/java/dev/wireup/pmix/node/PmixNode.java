package dev.wireup.pmix.node;

import dev.wireup.agent.node.LocalRank;
import dev.wireup.agent.node.NodeCore;
import dev.wireup.agent.node.PmixCollectives;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.StepAlreadyFailed;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.pmix.library.ChildServer;
import dev.wireup.pmix.message.Info;
import dev.wireup.pmix.message.PipeEndpoint;
import dev.wireup.pmix.message.PmixMessage;
import dev.wireup.pmix.message.Proc;
import dev.wireup.pmix.message.Status;
import dev.wireup.protocol.Reply;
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
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * One libpmix server and the steps that it serves. It answers what a step can, and passes the rest on. Agent thread
 * only.
 */
public final class PmixNode implements TreeMember.Listener {
    private final EventLoop loop;
    private final String host;
    private final PmixSettings pmixSettings;
    private final TreeMember.Channel tree;
    private final ChildServer server;
    private final PipeEndpoint library;
    private final PmixCollectives collectives;
    private final CollectiveUpcalls collectiveUpcalls;
    private final Map<String, Namespace> namespaces = new LinkedHashMap<>();
    /** The steps whose ranks have been told of the server. The others have no PMIx to lose. */
    private final Set<String> served = new HashSet<>();

    private String trouble = "";

    /** Starts the server, and does not wait for it. {@code folder} is for a server whose settings name none. */
    public PmixNode(MemberService service, String host, PmixSettings pmixSettings, String folder) throws IOException {
        this.host = host;
        this.pmixSettings = pmixSettings;
        loop = service.loop();
        server = new ChildServer(message -> loop.post(() -> onLibrary(message)), () -> loop.post(this::onServerGone));
        pmixSettings.onStarted().accept(server.process());
        library = new PipeEndpoint(server::send, this::fail);
        tree = service.tree().open(ChannelIds.PMIX, this);
        collectives = new PmixCollectives(service.tree(), host, loop);
        collectiveUpcalls = new CollectiveUpcalls(collectives);
        String home = pmixSettings.folder().isEmpty() ? folder : pmixSettings.folder();
        var settings = new ArrayList<>(List.of(
                Info.array(
                        "",
                        Info.INFO,
                        pmixSettings.libraries().stream()
                                .map(file -> Info.text("", file))
                                .toList()),
                Info.text("pmix.hname", host),
                Info.text("pmix.srvr.tmpdir", home),
                Info.text("pmix.sys.tmpdir", home),
                Info.flag("pmix.srvr.share")));
        if (pmixSettings.features().contains(PmixSettings.Feature.TOOLS)) {
            settings.add(Info.flag("pmix.srvr.tool"));
        }
        library.ask(PmixMessage.of(PmixMessage.Kind.START, Proc.NOBODY, settings), this::noteTrouble);
    }

    /** Completes with each rank's variables when the step is laid out, or with why there are none. */
    public CompletableFuture<List<Map<String, String>>> add(Namespace namespace) {
        var variables = new CompletableFuture<List<Map<String, String>>>();
        int others = namespaces.values().stream()
                .mapToInt(each -> each.ranks().size())
                .sum();
        namespaces.put(namespace.step().name(), namespace);
        if (pmixSettings.features().contains(PmixSettings.Feature.NO_PMI)) {
            namespace.core().pmix().withholdPmi();
        }
        collectives.add(namespace.core());
        namespace.core().pmix().whenFailed(cause -> variables.completeExceptionally(new StepAlreadyFailed(cause)));
        namespace.core().pmix().offer(layout -> {
            collectiveUpcalls.onLayout(namespace.step(), layout);
            library.ask(namespace.registration(layout, others), answer -> {
                noteTrouble(answer);
                if (answer.status() == Status.SUCCESS) {
                    served.add(namespace.step().name());
                    namespace.core().pmix().beforeClientVanishes(() -> {
                        if (server.isEnding()) {
                            onServerGone();
                        }
                    });
                    tellRoot(PmixMessage.of(
                            PmixMessage.Kind.REGISTER, new Proc(namespace.step().name(), Proc.ALL), List.of()));
                    variables.complete(
                            answer.infos().stream().map(PmixNode::toMap).toList());
                } else {
                    variables.completeExceptionally(new IOException(trouble));
                }
            });
        });
        return variables;
    }

    /** Returns whether the server has ended with this, its last step. */
    public boolean remove(String name) {
        if (namespaces.remove(name) != null) {
            tellRoot(PmixMessage.of(PmixMessage.Kind.FORGET, new Proc(name, Proc.ALL), List.of()));
        }
        served.remove(name);
        boolean ends = namespaces.isEmpty() && pmixSettings.folder().isEmpty();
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
                int size = layout.nodes().stream()
                        .mapToInt(node -> node.ranks().size())
                        .sum();
                var step = new StepIdentity(message.status(), name, size);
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
        if (question.kind() == PmixMessage.Kind.QUERY) {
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
            case MODEX -> askRoot(message, inTime(message, reply));
            case FAILED -> fail(Info.textOf(message.infos(), ""));
            case QUERY -> query(message, 0, new ArrayList<>(), reply);
            case EVENT -> tellRoot(message);
            case LOG, CONTROL -> askRoot(message, reply);
            default -> {
                if (namespace != null && rank != null) {
                    serveRank(message, namespace, rank, reply);
                } else {
                    // A tool may attach, and ask.
                    boolean greets = message.kind() == PmixMessage.Kind.CONNECTED
                            || message.kind() == PmixMessage.Kind.FINALIZED;
                    reply.accept(PmixMessage.answer(greets ? Status.SUCCESS : Status.NOT_SUPPORTED));
                }
            }
        }
    }

    /** Answers for the client's own timeout, if it gave one. The operation itself goes on. */
    private Consumer<PmixMessage> inTime(PmixMessage message, Consumer<PmixMessage> reply) {
        if (message.status() <= 0) {
            return reply;
        }
        var answered = new AtomicBoolean();
        Consumer<PmixMessage> once = answer -> {
            if (!answered.getAndSet(true)) {
                reply.accept(answer);
            }
        };
        Timers.Timer deadline = loop.schedule(
                Duration.ofSeconds(message.status()), () -> once.accept(PmixMessage.answer(Status.TIMEOUT)));
        return answer -> {
            deadline.cancel();
            once.accept(answer);
        };
    }

    private void serveRank(PmixMessage message, Namespace namespace, LocalRank rank, Consumer<PmixMessage> reply) {
        NodeCore core = namespace.core();
        switch (message.kind()) {
            case CONNECTED -> core.pmix().onConnected(rank);
            case FINALIZED -> {
                core.pmix().onFinalized(rank);
                reply.accept(PmixMessage.answer(Status.SUCCESS));
            }
            case PUBLISH -> new PmixNames(namespace, rank, loop).publish(message, reply);
            case LOOKUP -> new PmixNames(namespace, rank, loop).lookUp(message, reply);
            case UNPUBLISH -> new PmixNames(namespace, rank, loop).unpublish(message, reply);
            case SPAWN ->
                core.onRequest(
                        rank,
                        PmixSpawns.toRequest(message),
                        answer -> reply.accept(
                                answer instanceof Reply.Value child
                                        ? PmixMessage.answer(
                                                Status.SUCCESS, List.of(Info.text("namespace", child.value())))
                                        : PmixMessage.answer(Status.FAILED_TO_LAUNCH)));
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

    /** One key after another. A key that has no answer is left out. */
    private void query(PmixMessage message, int index, List<Info> results, Consumer<PmixMessage> reply) {
        if (index == message.infos().size()) {
            reply.accept(PmixMessage.answer(results.isEmpty() ? Status.NOT_FOUND : Status.SUCCESS, results));
            return;
        }
        Info question = message.infos().get(index);
        Consumer<List<Info>> next = found -> {
            results.addAll(found);
            query(message, index + 1, results, reply);
        };
        switch (question.key()) {
            case "pmix.qry.spawn" ->
                next.accept(List.of(Info.text(
                        question.key(),
                        pmixSettings.features().contains(PmixSettings.Feature.SPAWN)
                                ? String.join(",", new TreeSet<>(PmixSpawns.KEYS.keySet()))
                                : "")));
            case "pmix.qry.debug" -> next.accept(List.of(Info.text(question.key(), "")));
            default ->
                askRoot(
                        PmixMessage.of(PmixMessage.Kind.QUERY, message.who(), List.of(question)),
                        answer -> next.accept(answer.status() == Status.SUCCESS ? answer.infos() : List.of()));
        }
    }

    private void signal(PmixMessage order) {
        for (Namespace namespace : namespaces.values()) {
            String name = namespace.step().name();
            for (int local = 0; local < namespace.ranks().size(); local++) {
                if (order.procs().contains(new Proc(name, Proc.ALL))
                        || order.procs()
                                .contains(new Proc(
                                        name, namespace.ranks().get(local).rank()))) {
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

    private static Map<String, String> toMap(Info variables) {
        var map = new LinkedHashMap<String, String>();
        for (Info variable : variables.items()) {
            String[] parts = variable.text().split("=", 2);
            map.put(parts[0], parts[1]);
        }
        return map;
    }
}
