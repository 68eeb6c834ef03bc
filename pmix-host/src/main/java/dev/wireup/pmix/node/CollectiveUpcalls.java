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
import dev.wireup.tree.RangeSet;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Says PMIx's fence, connect and disconnect in the agent's words. It knows the steps that libpmix knows. */
final class CollectiveUpcalls {
    /** libpmix times a connect itself too, and if its timer is first, our answer corrupts its memory. */
    private static final Duration HEAD_START = Duration.ofMillis(300);

    private final PmixCollectives collectives;
    private final Map<String, StepIdentity> steps = new HashMap<>();

    CollectiveUpcalls(PmixCollectives collectives) {
        this.collectives = collectives;
    }

    void onLayout(StepIdentity step, Layout layout) {
        steps.put(step.name(), step);
        collectives.onLayout(step.id(), layout);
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
        Duration headStart = kind == Collective.Kind.PMIX_FENCE ? Duration.ZERO : HEAD_START;
        Duration timeout =
                upcall.status() > 0 ? Duration.ofSeconds(upcall.status()).minus(headStart) : Duration.ZERO;
        Consumer<Optional<byte[]>> done = all -> reply.accept(
                all.isEmpty()
                        ? PmixMessage.answer(Status.TIMEOUT)
                        : PmixMessage.answer(Status.SUCCESS, Info.bytes("", all.get())));
        try {
            if (!collectives.enter(Collective.of(kind, ranksOf(upcall.procs()), ""), upcall.blob(), timeout, done)) {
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
