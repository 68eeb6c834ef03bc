package dev.wireup.agent.node;

import dev.wireup.agent.step.Heritage;
import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.Stage;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import dev.wireup.tree.RangeSet;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a PMIx server can do with a step on this node, beyond the requests that PMI has too. Agent thread only. */
public final class PmixFront {
    private final Collectives collectives;
    private final List<LocalRank> ranks;
    private final StageWatch stages;
    private final InitRendezvous rendezvous;
    private Consumer<Optional<Layout>> onLayout = layout -> {};
    private @Nullable Layout layout;
    private Heritage heritage = Heritage.NONE;
    private Journal journal = Journal.NONE;
    private final List<Runnable> untilFailed = new ArrayList<>();
    private boolean offered;
    private boolean soleProtocol;
    private Runnable serverCheck = () -> {};
    private boolean failed;

    PmixFront(List<LocalRank> ranks, Collectives collectives, StageWatch stages, InitRendezvous rendezvous) {
        this.collectives = collectives;
        this.stages = stages;
        this.ranks = ranks;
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

    /** A rank that speaks PMI then fails the step. */
    public void withholdPmi() {
        soleProtocol = true;
    }

    /** Runs the action once the root has named a cause. */
    public void whenFailed(Runnable action) {
        if (failed) {
            action.run();
        } else {
            untilFailed.add(action);
        }
    }

    /**
     * Clients exit when their server has crashed. The check runs before such an exit is reported, to report that first.
     */
    public void beforeClientVanishes(Runnable check) {
        serverCheck = check;
    }

    /** Whether some rank may yet want the server. */
    public boolean isNeeded() {
        return ranks.stream().anyMatch(LocalRank::mayWantPmix);
    }

    public Heritage heritage() {
        return heritage;
    }

    public void onConnected(LocalRank rank) {
        journal.onRequest(rank, new Request.Init(0, 0), reply -> {});
        rank.setPmixState(false);
        stages.advance(rank, Stage.INITIALISED);
        rendezvous.onPmixClient();
    }

    /** The rank has not left yet, since MPI Sessions may connect again. */
    public void onFinalized(LocalRank rank) {
        journal.onRequest(rank, Request.Simple.FINALIZE, reply -> {});
        rank.setPmixState(true);
        stages.advance(rank, Stage.FINALIZED);
    }

    /** {@code done} gets every node's blob, end to end, or nothing after a timeout that is not zero. */
    public void fence(RangeSet members, byte[] blob, Duration timeout, Consumer<Optional<byte[]>> done)
            throws LimitExceeded {
        var releases = new ArrayList<Consumer<Reply>>();
        for (LocalRank rank : ranks) {
            if (members.contains(rank.rank())) {
                releases.add(journal.onRequest(rank, new Request.Fence(null), reply -> {}));
            }
        }
        collectives.exchange(members, blob, timeout, all -> {
            releases.forEach(release -> release.accept(Reply.Simple.DONE));
            done.accept(all);
        });
    }

    void setJournal(Journal given) {
        journal = given;
    }

    void onExit(LocalRank rank) {
        if (rank.speaksPmix() && rank.isInsideMpi()) {
            serverCheck.run();
        }
    }

    boolean isSoleProtocol() {
        return soleProtocol;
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
        untilFailed.forEach(Runnable::run);
        untilFailed.clear();
    }

    private void tell() {
        Consumer<Optional<Layout>> action = onLayout;
        onLayout = unused -> {};
        action.accept(Optional.ofNullable(layout));
    }
}
