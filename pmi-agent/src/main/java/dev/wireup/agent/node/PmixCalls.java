package dev.wireup.agent.node;

import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.SpawnContext;
import dev.wireup.agent.step.Stage;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import dev.wireup.tree.RangeSet;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What a PMIx server can do with a step on this node, beyond the requests that PMI has too. Agent thread only. */
public final class PmixCalls {

    boolean toleratesFaults;

    private final NodeCore core;
    private Consumer<Layout> onLayout = layout -> {};
    private @Nullable Layout layout;
    private final List<Consumer<Failure>> untilFailed = new ArrayList<>();
    private boolean offered;
    private boolean soleProtocol;
    private Runnable serverCheck = () -> {};
    private @Nullable Failure failure;

    PmixCalls(NodeCore core) {
        this.core = core;
    }

    /** The action runs when every rank has a node. */
    public void offer(Consumer<Layout> action) {
        offered = true;
        onLayout = action;
        if (layout != null) {
            action.accept(layout);
        }
    }

    /** A rank that speaks PMI then fails the step. */
    public void withholdPmi() {
        soleProtocol = true;
    }

    /** Runs the action once the root has named a cause. */
    public void whenFailed(Consumer<Failure> action) {
        if (failure != null) {
            action.accept(failure);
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
        return core.ranks.stream().anyMatch(LocalRank::mayWantPmix);
    }

    /** Whether the ranks will be told of each other's deaths. It is known once every rank has a node. */
    public boolean toleratesFaults() {
        return toleratesFaults;
    }

    public SpawnContext spawnContext() {
        return core.spawnContext;
    }

    public void onConnected(LocalRank rank) {
        core.rankObserver.onRequest(rank, new Request.Init(0, 0), reply -> {});
        core.noticeReturn(rank);
        rank.setPmixState(false);
        core.stages.advance(rank, Stage.INITIALISED);
        core.rendezvous.onPmixClient(rank);
    }

    /** The rank has not left yet, since MPI Sessions may connect again. */
    public void onFinalized(LocalRank rank) {
        core.rankObserver.onRequest(rank, Request.Simple.FINALIZE, reply -> {});
        rank.setPmixState(true);
        core.stages.advance(rank, Stage.FINALIZED);
    }

    /** Returns what to call, for each local one of these ranks, when it has left the collective again. */
    List<Consumer<Reply>> onEntered(RangeSet members) {
        return core.ranks.stream()
                .filter(rank -> members.contains(rank.rank()))
                .map(rank -> core.rankObserver.onRequest(rank, new Request.Fence(null), reply -> {}))
                .toList();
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

    void onLayout(Layout complete) {
        layout = complete;
        onLayout.accept(complete);
    }

    /** Returns whether this is the first. */
    boolean onFailed(Failure cause) {
        if (failure != null) {
            return false;
        }
        failure = cause;
        untilFailed.forEach(action -> action.accept(cause));
        return true;
    }
}
