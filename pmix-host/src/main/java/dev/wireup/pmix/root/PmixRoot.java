package dev.wireup.pmix.root;

import static java.util.Objects.requireNonNull;

import dev.wireup.agent.root.Family;
import dev.wireup.agent.step.Layout;
import dev.wireup.pmix.memo.Info;
import dev.wireup.pmix.memo.Line;
import dev.wireup.pmix.memo.Memo;
import dev.wireup.pmix.memo.Proc;
import dev.wireup.pmix.memo.Status;
import dev.wireup.pmix.memo.StepFacts;
import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.Lane;
import dev.wireup.tree.Timers;
import dev.wireup.tree.root.TreeRoot;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/** A guest on the job's tree that the nodes' servers talk to. Agent thread only. */
public final class PmixRoot implements TreeRoot.Listener {
    /** PMIx's ranges that end at the sender's node: the resource manager, the node, and the process. */
    private static final Set<Long> LOCAL_RANGES = Set.of(1L, 2L, 7L);

    private final Family family;
    private final TreeRoot.Channel tree;
    private final Map<Integer, Line> servers = new HashMap<>();
    private final Map<String, Set<Integer>> hostsByNamespace = new LinkedHashMap<>();
    private final Meetings meetings;
    private final Logs logs;

    /** Shows a client's text to the user. It has one char per byte. */
    public interface Printer {
        void print(boolean toStderr, String text);
    }

    public PmixRoot(TreeRoot root, Timers timers, Family family, Printer printer) {
        this.family = family;
        tree = root.open(ChannelIds.PMIX, this);
        meetings = new Meetings(family, timers);
        logs = new Logs(printer, timers);
    }

    /** When a step ends. */
    public void flushLogs() {
        logs.flush();
    }

    @Override
    public void onMessage(int member, byte[] payload) {
        lineTo(member).receive(Memo.decode(payload), (memo, reply) -> serve(member, memo, reply));
    }

    @Override
    public void onMemberGone(int member, String reason) {
        Line line = servers.remove(member);
        if (line != null) {
            line.close();
        }
    }

    private Line lineTo(int member) {
        if (!servers.containsKey(member)) {
            servers.put(
                    member,
                    new Line(
                            memo -> tree.send(member, Lane.CONTROL, memo.encode()),
                            error -> family.fail("PMIx's " + error)));
            hostsByNamespace.keySet().forEach(name -> introduce(name, List.of(member)));
        }
        return servers.get(member);
    }

    private void serve(int member, Memo memo, Consumer<Memo> reply) {
        String name = memo.who().namespace();
        switch (memo.kind()) {
            case REGISTER -> register(member, name);
            case FORGET -> forget(member, memo);
            case FENCE, CONNECT, DISCONNECT -> meetings.arrive(member, memo, reply);
            case MODEX -> fetch(member, memo, reply);
            case QUERY -> query(member, memo, reply);
            case LOG -> reply.accept(Memo.answer(logs.add(memo)));
            case CONTROL -> reply.accept(Memo.answer(control(memo)));
            case EVENT -> {
                if (!LOCAL_RANGES.contains(memo.infos().get(0).number())) {
                    servers.keySet().stream()
                            .filter(other -> other != member)
                            .forEach(other -> lineTo(other).tell(memo));
                }
                reply.accept(Memo.answer(Status.SUCCESS));
            }
            default -> reply.accept(Memo.answer(Status.NOT_SUPPORTED));
        }
    }

    private void register(int member, String name) {
        if (hostsByNamespace.putIfAbsent(name, new HashSet<>()) == null) {
            introduce(name, servers.keySet());
        }
        requireNonNull(hostsByNamespace.get(name)).add(member);
    }

    /** A server hangs on a namespace that it does not know, even if it has none of its processes. */
    private void introduce(String name, Collection<Integer> members) {
        family.layoutOf(name).ifPresent(layout -> {
            var strangers = new HashSet<>(members);
            layout.nodes().forEach(node -> strangers.remove(node.member()));
            strangers.forEach(member -> lineTo(member)
                    .tell(Memo.of(Memo.Kind.REGISTER, new Proc(name, Proc.ALL), StepFacts.of(name, layout))));
        });
    }

    private void forget(int member, Memo memo) {
        Set<Integer> hosts = hostsByNamespace.get(memo.who().namespace());
        if (hosts != null && hosts.remove(member) && hosts.isEmpty()) {
            hostsByNamespace.remove(memo.who().namespace());
            servers.values().forEach(line -> line.tell(memo));
        }
    }

    private void fetch(int asker, Memo memo, Consumer<Memo> reply) {
        List<Layout.Node> nodes =
                family.layoutOf(memo.who().namespace()).map(Layout::nodes).orElse(List.of());
        for (Layout.Node node : nodes) {
            if (node.member() != asker
                    && (memo.who().rank() < 0
                            || node.ranks().contains(memo.who().rank()))) {
                whenHosted(
                        memo.who().namespace(),
                        node.member(),
                        () -> lineTo(node.member()).ask(memo, reply),
                        reply);
                return;
            }
        }
        reply.accept(Memo.answer(Status.NOT_FOUND));
    }

    /** Without a fence, a rank may ask for another's data before that one's server is up. */
    private void whenHosted(String name, int member, Runnable action, Consumer<Memo> reply) {
        if (servers.containsKey(member)
                && hostsByNamespace.getOrDefault(name, Set.of()).contains(member)) {
            action.run();
        } else if (family.isRunning(name, member)) {
            meetings.later(() -> whenHosted(name, member, action, reply));
        } else {
            reply.accept(Memo.answer(Status.NOT_FOUND));
        }
    }

    private void query(int asker, Memo memo, Consumer<Memo> reply) {
        Info question = memo.infos().get(0);
        String key = question.key();
        if (key.equals("pmix.qry.ns")) {
            reply.accept(Memo.answer(
                    Status.SUCCESS, List.of(Info.text(key, String.join(",", hostsByNamespace.keySet())))));
            return;
        } else if (!Set.of(Info.MEMORY_QUERY, "pmix.qry.ptable", "pmix.qry.lptable")
                .contains(key)) {
            reply.accept(Memo.answer(Status.NOT_SUPPORTED));
            return;
        }
        boolean local = (key.equals("pmix.qry.lptable")
                        && Info.find(question.items(), "pmix.hname").isEmpty())
                || Info.find(question.items(), "pmix.qry.local")
                        .filter(info -> info.number() != 0)
                        .isPresent();
        Set<Integer> asked = local ? Set.of(asker) : Set.copyOf(servers.keySet());
        var parts = new TreeMap<Integer, List<Info>>();
        for (int member : asked) {
            lineTo(member).ask(memo, answer -> {
                parts.put(member, answer.status() == Status.SUCCESS ? answer.infos() : List.of());
                if (parts.size() == asked.size()) {
                    List<Info> all =
                            parts.values().stream().flatMap(List::stream).toList();
                    reply.accept(Memo.answer(
                            all.isEmpty() ? Status.NOT_FOUND : Status.SUCCESS,
                            List.of(Info.array(key, key.equals(Info.MEMORY_QUERY) ? Info.INFO : Info.PROC_INFO, all))));
                }
            });
        }
    }

    /** libpmix has dealt with files to clean up by itself. */
    private int control(Memo memo) {
        for (Info directive : memo.infos()) {
            int signal = switch (directive.key()) {
                case "pmix.jctrl.sig" -> (int) directive.number();
                case "pmix.jctrl.kill" -> 9;
                case "pmix.jctrl.term" -> 15;
                case "pmix.jctrl.resume" -> 18;
                case "pmix.jctrl.pause" -> 19;
                default -> 0;
            };
            if (signal > 0 && (directive.type() != Info.BOOL || directive.number() != 0)) {
                List<Proc> targets =
                        memo.procs().isEmpty() ? List.of(new Proc(memo.who().namespace(), Proc.ALL)) : memo.procs();
                if (!targets.stream()
                        .allMatch(target -> family.layoutOf(target.namespace())
                                .filter(layout -> target.rank() < 0
                                        || layout.nodes().stream()
                                                .anyMatch(node -> node.ranks().contains(target.rank())))
                                .isPresent())) {
                    return Status.NOT_FOUND;
                }
                servers.values()
                        .forEach(line ->
                                line.tell(new Memo(Memo.Kind.CONTROL, 0, signal, memo.who(), targets, List.of())));
                return Status.SUCCESS;
            }
        }
        return memo.infos().stream().anyMatch(info -> info.key().startsWith("pmix.reg.cleanup"))
                ? Status.SUCCESS
                : Status.NOT_SUPPORTED;
    }
}
