package dev.wireup.pmix.node;

import dev.wireup.agent.node.LocalRank;
import dev.wireup.agent.node.NodeCore;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.pmix.library.ChildServer;
import dev.wireup.pmix.memo.Info;
import dev.wireup.pmix.memo.Line;
import dev.wireup.pmix.memo.Memo;
import dev.wireup.pmix.memo.Proc;
import dev.wireup.pmix.memo.Status;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.Lane;
import dev.wireup.tree.RangeSet;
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
    private final Line library;
    private final Line root;
    private final Map<String, Namespace> namespaces = new LinkedHashMap<>();
    /** The steps whose ranks have been told of the server. The others have no PMIx to lose. */
    private final Set<String> served = new HashSet<>();

    private String trouble = "";

    /** Starts the server, and does not wait for it. {@code folder} is for a server that has none from its hosting. */
    public PmixNode(MemberService service, String host, PmixSettings pmixSettings, String folder) throws IOException {
        this.host = host;
        this.pmixSettings = pmixSettings;
        loop = service.loop();
        server = new ChildServer(memo -> loop.post(() -> onLibrary(memo)), () -> loop.post(this::onServerGone));
        pmixSettings.onStarted().accept(server.process());
        library = new Line(server::send, this::fail);
        tree = service.tree().open(ChannelIds.PMIX, this);
        root = new Line(memo -> tree.sendToRoot(Lane.CONTROL, memo.encode()), this::fail);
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
        library.ask(Memo.of(Memo.Kind.START, Proc.NOBODY, settings), this::noteTrouble);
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
        namespace.core().pmix().offer(layout -> {
            if (layout.isEmpty()) {
                variables.completeExceptionally(new IOException(Failure.ALREADY));
                return;
            }
            library.ask(namespace.registration(layout.get(), others), answer -> {
                noteTrouble(answer);
                if (answer.status() == Status.SUCCESS) {
                    served.add(namespace.step().name());
                    namespace.core().pmix().beforeClientVanishes(() -> {
                        if (server.isEnding()) {
                            onServerGone();
                        }
                    });
                    root.tell(Memo.of(
                            Memo.Kind.REGISTER, new Proc(namespace.step().name(), Proc.ALL), List.of()));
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
            root.tell(Memo.of(Memo.Kind.FORGET, new Proc(name, Proc.ALL), List.of()));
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
        root.receive(Memo.decode(payload), (memo, reply) -> {
            switch (memo.kind()) {
                case QUERY ->
                    reply.accept(Memo.answer(Status.SUCCESS, survey(memo.infos().get(0))));
                case CONTROL -> signal(memo);
                default -> library.ask(memo, reply);
            }
        });
    }

    @Override
    public void onRootLost(String reason) {
        root.close();
    }

    private void onLibrary(Memo memo) {
        library.receive(memo, this::serve);
    }

    private void serve(Memo memo, Consumer<Memo> reply) {
        Namespace namespace = namespaces.get(memo.who().namespace());
        LocalRank rank =
                namespace == null ? null : namespace.rank(memo.who().rank()).orElse(null);
        switch (memo.kind()) {
            case FENCE -> fence(memo, reply);
            case MODEX -> root.ask(memo, inTime(memo, reply));
            case FAILED -> fail(Info.textOf(memo.infos(), ""));
            case QUERY -> query(memo, 0, new ArrayList<>(), reply);
            case CONNECT, DISCONNECT, EVENT, LOG, CONTROL -> root.ask(memo, reply);
            default -> {
                if (namespace != null && rank != null) {
                    serveRank(memo, namespace, rank, reply);
                } else {
                    // A tool may attach, and ask.
                    boolean greets = memo.kind() == Memo.Kind.CONNECTED || memo.kind() == Memo.Kind.FINALIZED;
                    reply.accept(Memo.answer(greets ? Status.SUCCESS : Status.NOT_SUPPORTED));
                }
            }
        }
    }

    /** Answers for the client's own timeout, if it gave one. The operation itself goes on. */
    private Consumer<Memo> inTime(Memo memo, Consumer<Memo> reply) {
        if (memo.status() <= 0) {
            return reply;
        }
        var answered = new AtomicBoolean();
        Consumer<Memo> once = answer -> {
            if (!answered.getAndSet(true)) {
                reply.accept(answer);
            }
        };
        Timers.Timer deadline =
                loop.schedule(Duration.ofSeconds(memo.status()), () -> once.accept(Memo.answer(Status.TIMEOUT)));
        return answer -> {
            deadline.cancel();
            once.accept(answer);
        };
    }

    private void serveRank(Memo memo, Namespace namespace, LocalRank rank, Consumer<Memo> reply) {
        NodeCore core = namespace.core();
        switch (memo.kind()) {
            case CONNECTED -> core.pmix().onConnected(rank);
            case FINALIZED -> {
                core.pmix().onFinalized(rank);
                reply.accept(Memo.answer(Status.SUCCESS));
            }
            case PUBLISH -> new Names(namespace, rank, loop).publish(memo, reply);
            case LOOKUP -> new Names(namespace, rank, loop).lookUp(memo, reply);
            case UNPUBLISH -> new Names(namespace, rank, loop).unpublish(memo, reply);
            case SPAWN ->
                core.onRequest(
                        rank,
                        Spawns.toRequest(memo),
                        answer -> reply.accept(
                                answer instanceof Reply.Value child
                                        ? Memo.answer(Status.SUCCESS, List.of(Info.text("namespace", child.value())))
                                        : Memo.answer(Status.FAILED_TO_LAUNCH)));
            case ABORT -> {
                String words = Info.textOf(memo.infos(), "");
                core.onRequest(rank, new Request.Abort(memo.status(), words.equals("N/A") ? "" : words), unused -> {});
                // The rank exits on the answer, which its peers must not notice before the cause is known.
                core.pmix().whenFailed(() -> reply.accept(Memo.answer(Status.SUCCESS)));
            }
            default -> reply.accept(Memo.answer(Status.NOT_SUPPORTED));
        }
    }

    /** Within one step it is a round of the tree. Over several, the root joins the parts. */
    private void fence(Memo memo, Consumer<Memo> reply) {
        Namespace only = namespaces.get(memo.procs().get(0).namespace());
        if (only == null
                || !memo.procs().stream()
                        .allMatch(proc -> proc.namespace().equals(only.step().name()))) {
            root.ask(memo, reply);
            return;
        }
        List<Integer> listed = memo.procs().stream().map(Proc::rank).toList();
        RangeSet everyone = RangeSet.below(only.step().size());
        RangeSet members = listed.contains(Proc.ALL)
                ? everyone
                : RangeSet.of(listed.stream().filter(everyone::contains).toList());
        try {
            only.core()
                    .pmix()
                    .fence(
                            members,
                            memo.blob(),
                            Duration.ofSeconds(Math.max(0, memo.status())),
                            all -> reply.accept(
                                    all.isEmpty()
                                            ? Memo.answer(Status.TIMEOUT)
                                            : Memo.answer(Status.SUCCESS, List.of(Info.bytes("", all.get())))));
        } catch (LimitExceeded e) {
            reply.accept(Memo.answer(Status.OUT_OF_RESOURCE));
        }
    }

    /** One key after another. A key that has no answer is left out. */
    private void query(Memo memo, int index, List<Info> results, Consumer<Memo> reply) {
        if (index == memo.infos().size()) {
            reply.accept(Memo.answer(results.isEmpty() ? Status.NOT_FOUND : Status.SUCCESS, results));
            return;
        }
        Info question = memo.infos().get(index);
        Consumer<List<Info>> next = found -> {
            results.addAll(found);
            query(memo, index + 1, results, reply);
        };
        switch (question.key()) {
            case "pmix.qry.spawn" ->
                next.accept(List.of(Info.text(
                        question.key(),
                        pmixSettings.features().contains(PmixSettings.Feature.SPAWN)
                                ? String.join(",", new TreeSet<>(Spawns.KEYS.keySet()))
                                : "")));
            case "pmix.qry.debug" -> next.accept(List.of(Info.text(question.key(), "")));
            default ->
                root.ask(
                        Memo.of(Memo.Kind.QUERY, memo.who(), List.of(question)),
                        answer -> next.accept(answer.status() == Status.SUCCESS ? answer.infos() : List.of()));
        }
    }

    private List<Info> survey(Info question) {
        String wantedHost = Info.textOf(question.items(), "pmix.hname");
        Namespace namespace = namespaces.get(Info.textOf(question.items(), "pmix.nspace"));
        if (!wantedHost.isEmpty() && !wantedHost.equals(host)) {
            return List.of();
        } else if (question.key().equals(Info.MEMORY_QUERY)) {
            return List.of(Survey.memory(host, namespaces.values()));
        }
        return namespace == null ? List.of() : Survey.processes(host, namespace);
    }

    private void signal(Memo order) {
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

    private void noteTrouble(Memo answer) {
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
