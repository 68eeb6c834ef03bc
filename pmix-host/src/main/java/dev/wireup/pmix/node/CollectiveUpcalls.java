package dev.wireup.pmix.node;

import dev.wireup.agent.node.PmixCollectives;
import dev.wireup.agent.step.Collective;
import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.pmix.message.Info;
import dev.wireup.pmix.message.PmixMessage;
import dev.wireup.pmix.message.Proc;
import dev.wireup.pmix.message.Status;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.RangeSet;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/** Says PMIx's collectives in the agent's words. It knows the steps that libpmix knows. */
final class CollectiveUpcalls {
    /** libpmix times a connect itself too, and if its timer is first, our answer corrupts its memory. */
    private static final Duration HEAD_START = Duration.ofMillis(300);

    private static final String ADDRESSES = "pmix.grp.endpt";

    private final PmixCollectives collectives;
    private final Map<String, StepIdentity> steps = new HashMap<>();

    private final String host;
    private long lastContextId;

    CollectiveUpcalls(PmixCollectives collectives, String host) {
        this.collectives = collectives;
        this.host = host;
    }

    void onLayout(StepIdentity step, Layout layout) {
        steps.put(step.name(), step);
        collectives.onLayout(step.id(), layout);
        for (Layout.Node node : layout.nodes()) {
            if (lastContextId == 0 && node.host().equals(host)) {
                // Each node counts from a number of its own, so the job never has one twice.
                lastContextId = (long) node.member() << Integer.SIZE;
            }
        }
    }

    void forget(String namespace) {
        Optional.ofNullable(steps.remove(namespace)).ifPresent(step -> collectives.forget(step.id()));
    }

    void enter(PmixMessage upcall, Consumer<PmixMessage> reply) {
        Collective.Kind kind = switch (upcall.kind()) {
            case CONNECT -> Collective.Kind.CONNECT;
            case DISCONNECT -> Collective.Kind.DISCONNECT;
            default -> Collective.Kind.PMIX_FENCE;
        };
        exchange(upcall, kind, "", upcall.blob(), all -> List.of(Info.bytes("", all)), reply);
    }

    /** Each node offers a context id beside its members' addresses, and all take the first. */
    void enterGroup(PmixMessage upcall, Consumer<PmixMessage> reply) {
        boolean destructs = upcall.infos().get(1).isSet();
        // Among several steps libpmix 5 files some addresses under the wrong rank. Without them, clients ask for each.
        byte[] addresses = Info.find(upcall.infos(), ADDRESSES)
                .filter(unused -> ranksOf(upcall.procs()).size() == 1)
                .map(Info::data)
                .orElse(new byte[0]);
        byte[] part = new PayloadWriter().wide(++lastContextId).bytes(addresses).toBytes();
        String tag = (destructs ? "-" : "+") + upcall.infos().get(0).text();
        exchange(upcall, Collective.Kind.GROUP, tag, part, all -> destructs ? List.of() : groupOf(upcall, all), reply);
    }

    private static List<Info> groupOf(PmixMessage upcall, byte[] parts) {
        var addresses = new ByteArrayOutputStream();
        for (var in = new PayloadReader(parts); in.hasMore(); addresses.writeBytes(in.bytes())) {
            in.wide();
        }
        var results = new ArrayList<>(List.of(Info.array(
                "pmix.grp.mbrs",
                Info.PROC,
                upcall.procs().stream().map(proc -> Info.proc("", proc)).toList())));
        if (Info.find(upcall.infos(), "pmix.grp.actxid").filter(Info::isSet).isPresent()) {
            results.add(Info.scalar("pmix.grp.ctxid", Info.SIZE, new PayloadReader(parts).wide()));
        }
        if (addresses.size() > 0) {
            results.add(Info.bytes(ADDRESSES, addresses.toByteArray()));
        }
        return results;
    }

    private void exchange(
            PmixMessage upcall,
            Collective.Kind kind,
            String tag,
            byte[] part,
            Function<byte[], List<Info>> results,
            Consumer<PmixMessage> reply) {
        Duration headStart = kind == Collective.Kind.PMIX_FENCE ? Duration.ZERO : HEAD_START;
        Duration timeout =
                upcall.status() > 0 ? Duration.ofSeconds(upcall.status()).minus(headStart) : Duration.ZERO;
        Consumer<Optional<byte[]>> done = all -> reply.accept(
                all.isEmpty()
                        ? PmixMessage.answer(timeout.isZero() ? Status.UNREACHABLE : Status.TIMEOUT)
                        : PmixMessage.answer(Status.SUCCESS, results.apply(all.get())));
        try {
            if (!collectives.enter(Collective.of(kind, ranksOf(upcall.procs()), tag), part, timeout, done)) {
                reply.accept(PmixMessage.answer(Status.NOT_FOUND));
            }
        } catch (LimitExceeded e) {
            reply.accept(PmixMessage.answer(Status.OUT_OF_RESOURCE));
        }
    }

    /** Processes that the job does not have are left out. */
    private Map<Integer, RangeSet> ranksOf(List<Proc> procs) {
        var listed = new HashMap<Integer, BitSet>();
        for (Proc proc : procs) {
            StepIdentity step = steps.get(proc.namespace());
            if (step != null && proc.rank() == Proc.ALL) {
                listed.computeIfAbsent(step.id(), unused -> new BitSet()).set(0, step.size());
            } else if (step != null && proc.rank() >= 0 && proc.rank() < step.size()) {
                listed.computeIfAbsent(step.id(), unused -> new BitSet()).set(proc.rank());
            }
        }
        var ranks = new HashMap<Integer, RangeSet>();
        listed.forEach((step, bits) -> ranks.put(step, RangeSet.of(bits)));
        return ranks;
    }
}
