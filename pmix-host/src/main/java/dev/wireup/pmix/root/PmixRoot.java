package dev.wireup.pmix.root;

import dev.wireup.agent.root.RootCore;
import dev.wireup.agent.root.StepRegistry;
import dev.wireup.pmix.message.Info;
import dev.wireup.pmix.message.PmixMessage;
import dev.wireup.pmix.message.PmixMessage.Kind;
import dev.wireup.pmix.message.Proc;
import dev.wireup.pmix.message.Status;
import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.PendingAnswer;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Timers;
import dev.wireup.tree.root.TreeRoot;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** What the nodes' PMIx servers cannot do by themselves, collectives aside. Agent thread only. */
public final class PmixRoot implements TreeRoot.Listener {
    /** PMIx's ranges that end at the sender's node: the resource manager, the node, and the process. */
    private static final Set<Long> LOCAL_RANGES = Set.of(1L, 2L, 7L);

    private static final int PROCESS_HAS_DIED = -200;
    private static final int RANGE_OF_NODE = 2;
    private static final Duration RETRY = Duration.ofMillis(50);

    private final StepRegistry steps;
    private final Timers timers;
    private final TreeRoot.Channel tree;
    private final Set<Integer> servers = new HashSet<>();
    private final Map<String, Set<Integer>> membersByNamespace = new LinkedHashMap<>();
    private final ClientLogs logs;

    public PmixRoot(TreeRoot root, Timers timers, StepRegistry steps, ClientLogs logs) {
        this.steps = steps;
        this.timers = timers;
        this.logs = logs;
        tree = root.open(ChannelIds.PMIX, this);
        steps.whenRanksDie(this::announceDeaths);
    }

    @Override
    public void onMessage(int member, byte[] payload) {
        PmixMessage message = PmixMessage.decode(payload);
        String name = message.who().namespace();
        noteServer(member);
        switch (message.kind()) {
            case REGISTER -> {
                if (membersByNamespace.putIfAbsent(name, new HashSet<>(Set.of(member))) == null) {
                    introduce(name, RangeSet.of(servers));
                }
                membersWith(name).add(member);
            }
            case FORGET -> {
                if (membersWith(name).remove(member) && membersWith(name).isEmpty()) {
                    membersByNamespace.remove(name);
                    tree.broadcast(RangeSet.of(servers), payload);
                }
            }
            case EVENT -> {
                if (!LOCAL_RANGES.contains(message.infos().get(0).number())) {
                    tree.broadcast(RangeSet.of(servers).without(RangeSet.only(member)), payload);
                }
            }
            default -> throw new MalformedFrame("it sent a PMIx message that is not for the root");
        }
    }

    @Override
    public void onQuestion(int member, byte[] payload, PendingAnswer asker) {
        noteServer(member);
        Consumer<PmixMessage> toAsker = answer -> asker.send(answer.encode());
        PmixMessage.decode(payload).serveWith((question, reply) -> serve(member, question, reply), toAsker);
    }

    @Override
    public void onMemberGone(int member, String reason) {
        servers.remove(member);
    }

    /** Open MPI takes every process that an event names for dead, so each has an event of its own. */
    private void announceDeaths(String namespace, RangeSet ranks) {
        ranks.toBits().stream().mapToObj(rank -> new Proc(namespace, rank)).forEach(dead -> {
            List<Info> infos = List.of(Info.scalar("", Info.UINT32, RANGE_OF_NODE), Info.proc("pmix.evproc", dead));
            PmixMessage event = PmixMessage.of(Kind.EVENT, dead, infos).with(PROCESS_HAS_DIED, List.of());
            tree.broadcast(RangeSet.of(servers), event.encode());
        });
    }

    private void noteServer(int member) {
        if (servers.add(member)) {
            membersByNamespace.keySet().forEach(name -> introduce(name, RangeSet.only(member)));
        }
    }

    private Set<Integer> membersWith(String namespace) {
        return membersByNamespace.getOrDefault(namespace, new HashSet<>());
    }

    private void serve(int member, PmixMessage question, Consumer<PmixMessage> reply) {
        switch (question.kind()) {
            case MODEX -> fetch(member, question, reply);
            case QUERY -> query(member, question, reply);
            case LOG -> reply.accept(PmixMessage.answer(logs.add(question)));
            case CONTROL -> reply.accept(PmixMessage.answer(control(question)));
            default -> reply.accept(PmixMessage.answer(Status.NOT_SUPPORTED));
        }
    }

    /** A server hangs on a namespace that it does not know, even if it has none of its processes. */
    private void introduce(String name, RangeSet members) {
        var everyone = Proc.all(name);
        steps.named(name).ifPresent(step -> {
            Info layout =
                    Info.bytes("", step.layout().writeTo(new PayloadWriter()).toBytes());
            PmixMessage news = PmixMessage.of(Kind.REGISTER, everyone, layout)
                    .with(step.identity().id(), List.of());
            tree.broadcast(members.without(nodesOf(everyone)), news.encode());
        });
    }

    /** The members of the tree that have the process, or any of its namespace if it stands for several. */
    private RangeSet nodesOf(Proc proc) {
        RangeSet ranks = proc.rank() < 0 ? RangeSet.below(RangeSet.LIMIT) : RangeSet.only(proc.rank());
        return steps.named(proc.namespace())
                .filter(RootCore::isComplete)
                .map(step -> step.layout().membersWith(ranks))
                .orElse(RangeSet.EMPTY);
    }

    private void fetch(int asker, PmixMessage question, Consumer<PmixMessage> reply) {
        String name = question.who().namespace();
        int owner = nodesOf(question.who()).without(RangeSet.only(asker)).lowest();
        if (servers.contains(owner) && membersWith(name).contains(owner)) {
            tree.ask(owner, question.encode(), answer -> reply.accept(PmixMessage.answerIn(answer)));
        } else if (steps.named(name)
                .filter(step -> step.runningMembers().contains(owner))
                .isPresent()) {
            // Without a fence, a rank may ask for another's data before that one's server is up.
            timers.schedule(RETRY, () -> fetch(asker, question, reply));
        } else {
            reply.accept(PmixMessage.answer(Status.NOT_FOUND));
        }
    }

    private void query(int asker, PmixMessage message, Consumer<PmixMessage> reply) {
        Info question = message.infos().get(0);
        String key = question.key();
        if (key.equals("pmix.qry.ns")) {
            String names = String.join(",", membersByNamespace.keySet());
            reply.accept(PmixMessage.answer(Status.SUCCESS, Info.text(key, names)));
            return;
        } else if (!Set.of(Info.MEMORY_QUERY, "pmix.qry.ptable", "pmix.qry.lptable")
                .contains(key)) {
            reply.accept(PmixMessage.answer(Status.NOT_SUPPORTED));
            return;
        }
        boolean local = (key.equals("pmix.qry.lptable")
                        && Info.find(question.items(), "pmix.hname").isEmpty())
                || Info.numberOf(question.items(), "pmix.qry.local") != 0;
        tree.ask(local ? RangeSet.only(asker) : RangeSet.of(servers), message.encode(), Duration.ZERO, answers -> {
            List<Info> all = answers.values().stream()
                    .map(PmixMessage::decode)
                    .filter(answer -> answer.status() == Status.SUCCESS)
                    .flatMap(answer -> answer.infos().stream())
                    .toList();
            Info table = Info.array(key, key.equals(Info.MEMORY_QUERY) ? Info.INFO : Info.PROC_INFO, all);
            reply.accept(PmixMessage.answer(all.isEmpty() ? Status.NOT_FOUND : Status.SUCCESS, table));
        });
    }

    /** libpmix has dealt with files to clean up by itself. */
    private int control(PmixMessage message) {
        for (Info directive : message.infos()) {
            int signal = switch (directive.key()) {
                case "pmix.jctrl.sig" -> (int) directive.number();
                case "pmix.jctrl.kill" -> 9;
                case "pmix.jctrl.term" -> 15;
                case "pmix.jctrl.resume" -> 18;
                case "pmix.jctrl.pause" -> 19;
                default -> 0;
            };
            if (signal > 0 && directive.isSet()) {
                Proc who = message.who();
                List<Proc> targets = message.procs().isEmpty() ? List.of(Proc.all(who.namespace())) : message.procs();
                if (targets.stream().map(this::nodesOf).anyMatch(RangeSet::isEmpty)) {
                    return Status.NOT_FOUND;
                }
                PmixMessage order = PmixMessage.of(Kind.CONTROL, who).with(signal, targets);
                tree.broadcast(RangeSet.of(servers), order.encode());
                return Status.SUCCESS;
            }
        }
        return message.infos().stream().anyMatch(info -> info.key().startsWith("pmix.reg.cleanup"))
                ? Status.SUCCESS
                : Status.NOT_SUPPORTED;
    }
}
