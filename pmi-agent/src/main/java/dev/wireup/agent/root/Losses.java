package dev.wireup.agent.root;

import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.OnLoss;
import dev.wireup.tree.RangeSet;
import java.util.BitSet;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The ranks that a step has gone on without, and what that makes of its outcome. Agent thread only. */
final class Losses {
    final OnLoss rule;

    private final BitSet ranks = new BitSet();
    private final BiConsumer<RangeSet, Failure> announce;
    private @Nullable Failure first;
    private @Nullable Failure firstOutsideMpi;
    private boolean anySucceeded;

    Losses(OnLoss rule, BiConsumer<RangeSet, Failure> announce) {
        this.rule = rule;
        this.announce = announce;
    }

    RangeSet ranks() {
        return RangeSet.of(ranks);
    }

    boolean includeAny(BitSet some) {
        return ranks.intersects(some);
    }

    /** Only a rank's first loss counts. A death inside MPI is what a fault-tolerant program expects. */
    void add(RangeSet lost, Failure loss, boolean insideMpi) {
        RangeSet fresh = lost.without(ranks());
        if (!fresh.isEmpty()) {
            ranks.or(fresh.toBits());
            first = first == null ? loss : first;
            firstOutsideMpi = firstOutsideMpi == null && !insideMpi ? loss : firstOutsideMpi;
            announce.accept(fresh, loss);
        }
    }

    void onSucceeded() {
        anySucceeded = true;
    }

    /** When every rank has ended. A spawned step needs no survivor of its own, since its parent has to cope. */
    Optional<Failure> outcome(boolean spawned) {
        return Optional.ofNullable(rule == OnLoss.ULFM && (anySucceeded || spawned) ? firstOutsideMpi : first);
    }
}
