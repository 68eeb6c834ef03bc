package dev.wireup.agent.root;

import dev.wireup.agent.step.Collective;
import dev.wireup.agent.step.Departure;
import dev.wireup.agent.step.Exit;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.Failure.Kind;
import dev.wireup.agent.step.Message;
import dev.wireup.agent.step.OnLoss;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Timers;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the one failure that a step is blamed on.
 *
 * <p>A dying rank's socket closes before its exit status is known, and its peers may fail in between. So a rank that
 * has left becomes the suspect, and the verdict waits a little for its status, which says more than the closed socket.
 * A death that closes no socket of ours, or that is another step's, is found by the job's {@link DeathCheck}.
 */
final class FirstCause {
    /** Time for a rank that others wait for to run its exit handlers. */
    static final Duration AWAITED_RANK_PATIENCE = Duration.ofSeconds(2);

    /** Time for the status of a rank that is probably dead already to come in. */
    static final Duration VANISHED_RANK_PATIENCE = Duration.ofMillis(250);

    final RankTable rankTable;
    final NodeChannel nodes;
    final Losses losses;
    private final boolean independentExits;
    private final boolean awaitedByParent;
    private final Timers timers;
    private final Consumer<Failure> announce;
    private final DeathCheck check;

    private final BitSet left = new BitSet();
    private final BitSet socketless = new BitSet();
    private final BitSet finalized = new BitSet();
    private final BitSet exited = new BitSet();
    private final BitSet outsideMpi = new BitSet();
    /** For each rank that has left, the open rounds that it had entered by then. */
    private final Map<Integer, List<GatherId>> entered = new HashMap<>();
    /** For each rank that has gone on to a further MPI program, that one's number. */
    private final Map<Integer, Integer> programs = new HashMap<>();
    /** The ranks that have only just gone, in order, until their status comes. */
    private final Set<Integer> vanished = new LinkedHashSet<>();

    /** The failures of ranks outside MPI, which count only if somebody comes to wait for them. */
    private final Map<Integer, Failure> tolerated = new HashMap<>();

    private @Nullable Suspect suspect;
    private @Nullable Failure verdict;

    /** The verdict is the rank's own failure if it has one, else {@code ifClean}; or {@code ifSilent} in time. */
    private record Suspect(int rank, Failure ifClean, Failure ifSilent) {}

    FirstCause(
            RankTable rankTable,
            Losses losses,
            boolean independentExits,
            boolean awaitedByParent,
            Timers timers,
            DeathCheck check,
            NodeChannel nodes,
            Consumer<Failure> announce) {
        this.check = check;
        this.losses = losses;
        this.nodes = nodes;
        this.rankTable = rankTable;
        this.awaitedByParent = awaitedByParent;
        this.independentExits = independentExits;
        this.timers = timers;
        this.announce = announce;
    }

    Optional<Failure> verdict() {
        return Optional.ofNullable(verdict);
    }

    /** Whether the step is sure to fail, and only the cause is still open. */
    boolean isPending() {
        return verdict == null && check.holdsFailureOf(this);
    }

    /** Whether a rank that fails now is a loss, and no verdict. */
    boolean goesOn() {
        return losses.rule != OnLoss.FAIL && verdict == null;
    }

    /** The first call is the verdict. */
    void settle(Failure failure) {
        if (verdict == null) {
            verdict = failure.kind() == Kind.LIBRARY_ABORT ? failure.as(Kind.ABORT) : failure;
            announce.accept(verdict);
        }
    }

    void onLeft(Message.Left news) {
        int rank = news.rank();
        if (news.departure() == Departure.CLOSED_UNUSED_SOCKET) {
            socketless.set(rank);
            return;
        } else if (news.departure() == Departure.RETURNED) {
            programs.merge(rank, 1, Integer::sum);
            left.clear(rank);
            outsideMpi.clear(rank);
            return;
        }
        outsideMpi.set(rank, news.departure() != Departure.VANISHED);
        left.set(rank);
        finalized.set(rank, news.departure() == Departure.FINALIZED);
        if (!news.entered().isEmpty()) {
            entered.put(rank, news.entered());
        }
        if (news.departure() == Departure.VANISHED) {
            vanished.add(rank);
            timers.schedule(VANISHED_RANK_PATIENCE, () -> vanished.remove(rank));
        }
    }

    void onExited(Message.Exited report, String host) {
        int rank = report.rank();
        exited.set(rank);
        Failure own = null;
        if (report.exit().status() != 0) {
            Exit exit = report.exit();
            own = Failure.ofRank(
                    rank, host, exit.signal() == 0 ? Kind.EXIT : Kind.SIGNAL, exit.status(), exit.describe());
        } else if (report.departure() == Departure.VANISHED) {
            own = Failure.ofRank(rank, host, Kind.NO_FINALIZE, "exited without calling MPI_Finalize");
        } else if (report.departure() == Departure.NEVER_JOINED && awaitedByParent) {
            own = Failure.ofRank(
                    rank, host, Kind.MISSING_RANK, "exited without calling MPI_Init, which its parent waits for");
        }
        if (own == null) {
            losses.onSucceeded();
        } else if (goesOn()) {
            losses.add(RangeSet.only(rank), own, report.departure() == Departure.VANISHED);
        }
        if (suspect != null && suspect.rank() == rank) {
            decide(own == null || goesOn() ? suspect.ifClean() : own);
        } else if (goesOn()) {
            vanished.remove(rank);
        } else if (own != null && independentExits && report.departure() != Departure.VANISHED) {
            tolerated.put(rank, own);
        } else if (own != null) {
            propose(own);
        }
        vanished.remove(rank);
    }

    /** The ranks may be no part of MPI, and need no agent. */
    void tolerateLoss(RangeSet ranks, Failure loss) {
        for (int rank = ranks.lowest(); rank >= 0; rank = ranks.after(rank)) {
            left.set(rank);
            exited.set(rank);
            tolerated.put(rank, loss);
        }
    }

    /**
     * Some rank waits in this round, which fails the step if one of its members has left without entering it. Returns
     * true if the step goes on without that member instead, so that the round must be given up.
     */
    boolean onWaiting(GatherId round, Collective collective, RangeSet members) {
        if ((left.isEmpty() && socketless.isEmpty() && programs.isEmpty()) || isSettled()) {
            return false;
        }
        BitSet missing = members.toBits();
        missing.and(unableToEnter(collective));
        entered.forEach((rank, rounds) -> missing.set(rank, missing.get(rank) && !rounds.contains(round)));
        if (goesOn() && !losses.includeAny(missing)) {
            missing.stream().limit(1).forEach(rank -> loseAwaited(rank, collective.place()));
        } else if (!goesOn() && !missing.isEmpty()) {
            onAwaited(likeliest(missing), collective.place());
        }
        return goesOn() && losses.includeAny(missing);
    }

    /** If it still runs, it has some time to fail by itself, which would say more. */
    private void loseAwaited(int rank, String place) {
        Runnable lose = () -> {
            if (goesOn()) {
                losses.add(RangeSet.only(rank), missed(rank, exited.get(rank), place), !outsideMpi.get(rank));
            }
        };
        timers.schedule(exited.get(rank) ? Duration.ZERO : AWAITED_RANK_PATIENCE, lose);
    }

    private Failure missed(int rank, boolean hasExited, String place) {
        String what = hasExited ? "exited" : finalized.get(rank) ? "finalized" : "closed its PMI socket";
        return Failure.ofRank(
                rank,
                rankTable.nodeOf(rank).host(),
                Kind.MISSING_RANK,
                what + " while other ranks were waiting for it " + place);
    }

    private BitSet unableToEnter(Collective collective) {
        var unable = (BitSet) left.clone();
        int program = collective.program();
        if (collective.isOfPmix() || program > 0) {
            // A script that has finalized an earlier program may yet start this one.
            finalized.stream()
                    .filter(rank -> !exited.get(rank))
                    .filter(rank -> collective.isOfPmix() || programs.getOrDefault(rank, 0) < program)
                    .forEach(unable::clear);
        }
        if (!collective.isOfPmix()) {
            unable.or(socketless);
            programs.forEach((rank, own) -> unable.set(rank, unable.get(rank) || own > program));
        }
        return unable;
    }

    /** Others wait for a rank that has left. {@code place} continues "waiting for it ...". */
    void onAwaited(int rank, String place) {
        Failure ended = missed(rank, true, place);
        if (exited.get(rank)) {
            propose(tolerated.getOrDefault(rank, ended));
        } else {
            await(new Suspect(rank, ended, missed(rank, false, place)), AWAITED_RANK_PATIENCE);
        }
    }

    /** A failure that stands unless another rank turns out to have died just before it. */
    void propose(Failure failure) {
        int earlier = vanished.isEmpty() ? failure.rank() : vanished.iterator().next();
        if (check.isRunning()) {
            decide(failure);
        } else if (earlier != failure.rank()) {
            await(new Suspect(earlier, failure, failure), VANISHED_RANK_PATIENCE);
        } else if (!isSettled()) {
            decide(failure);
        }
    }

    /** No more news will come, so a suspect's silence is final. */
    void conclude(Failure otherwise) {
        Failure failure = suspect == null ? otherwise : suspect.ifSilent();
        if (check.isRunning()) {
            decide(failure);
            check.end();
        }
        settle(failure);
    }

    private int likeliest(BitSet missing) {
        for (int rank : vanished) {
            if (missing.get(rank)) {
                return rank;
            }
        }
        return missing.nextSetBit(0);
    }

    private void await(Suspect candidate, Duration patience) {
        if (!isSettled()) {
            suspect = candidate;
            timers.schedule(patience, () -> decide(candidate.ifSilent()));
        }
    }

    private boolean isSettled() {
        return verdict != null || suspect != null;
    }

    private void decide(Failure failure) {
        boolean doubtful = DeathCheck.mayBeAConsequence(failure) && !outsideMpi.get(failure.rank());
        if (verdict == null && (doubtful || check.isRunning())) {
            check.hold(this, failure, timers);
        } else {
            settle(failure);
        }
    }
}
