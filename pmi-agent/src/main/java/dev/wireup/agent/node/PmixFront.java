package dev.wireup.agent.node;

import dev.wireup.agent.step.Heritage;
import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.Stage;
import dev.wireup.tree.RangeSet;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a PMIx server can do with a step on this node, beyond the requests that PMI has too. Agent thread only. */
public final class PmixFront {
    private final Collectives collectives;
    private final StageWatch stages;
    private final InitRendezvous rendezvous;
    private Consumer<Optional<Layout>> onLayout = layout -> {};
    private @Nullable Layout layout;
    private Heritage heritage = Heritage.NONE;
    private boolean offered;
    private boolean failed;

    PmixFront(Collectives collectives, StageWatch stages, InitRendezvous rendezvous) {
        this.collectives = collectives;
        this.stages = stages;
        this.rendezvous = rendezvous;
    }

    /** The action runs once: when every rank has a node, or with nothing if the step fails first. */
    public void offer(Consumer<Optional<Layout>> action) {
        offered = true;
        onLayout = action;
        if (layout != null || failed) {
            tell();
        }
    }

    public Heritage heritage() {
        return heritage;
    }

    public void onConnected(LocalRank rank) {
        rank.setPmixState(false);
        stages.advance(rank, Stage.INITIALISED);
        rendezvous.onPmixClient();
    }

    /** The rank has not left yet, since MPI Sessions may connect again. */
    public void onFinalized(LocalRank rank) {
        rank.setPmixState(true);
        stages.advance(rank, Stage.FINALIZED);
    }

    /** {@code done} gets every node's blob, end to end. */
    public void fence(RangeSet members, byte[] blob, Consumer<byte[]> done) throws LimitExceeded {
        collectives.exchange(members, blob, done);
    }

    boolean isOffered() {
        return offered;
    }

    void setHeritage(Heritage given) {
        heritage = given;
    }

    void onLayout(Layout complete) {
        layout = complete;
        tell();
    }

    void onFailed() {
        failed = true;
        tell();
    }

    private void tell() {
        Consumer<Optional<Layout>> action = onLayout;
        onLayout = unused -> {};
        action.accept(Optional.ofNullable(layout));
    }
}
