package dev.wireup.agent.root;

import dev.wireup.agent.step.Exit;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.Message;
import dev.wireup.tree.Timers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Holds back a failure that may follow from another rank's death, until every node of the job has said which of its
 * ranks are dying and their exits have come. Agent thread only.
 *
 * <p>A peer notices a death while the kernel still tears the process down, so its abort can reach the root before the
 * dead rank's status. But the death had begun by then, and its node sees that when it is asked.
 */
final class DeathCheck {
    /** For a frozen node, a process with much memory to free, or a wrapper that outlives its MPI program. */
    private static final Duration PATIENCE = Duration.ofSeconds(3);

    private static final int LAST_SIGNAL = 31;

    /** SIGABRT and SIGPIPE, which a library suffers when it has lost a peer. */
    private static final Set<Integer> SIGNALS_OF_SURVIVORS = Set.of(6, 13);

    private final Set<FirstCause> steps = new LinkedHashSet<>();
    private final List<Candidate> candidates = new ArrayList<>();

    private final Set<Rank> dying = new LinkedHashSet<>();
    private final Set<Rank> failed = new HashSet<>();
    private Timers.@Nullable Timer deadline;
    /** Each check has its own, so that a late answer counts for no other. */
    private Set<FirstCause> unanswered = new HashSet<>();

    /** From the likeliest first cause down. Within one, what came first counts. */
    private enum Evidence {
        KILLED,
        ENDED,
        ABORTED,
        OTHER
    }

    private record Candidate(FirstCause step, Failure failure) {}

    private record Rank(FirstCause step, int number) {}

    /** Whether a rank inside MPI may fail so only because a peer has died. */
    static boolean mayBeAConsequence(Failure failure) {
        Evidence evidence = evidenceOf(failure);
        return evidence == Evidence.ENDED || evidence == Evidence.ABORTED;
    }

    void add(FirstCause step) {
        steps.add(step);
    }

    void remove(FirstCause step) {
        steps.remove(step);
        unanswered.remove(step);
        dying.removeIf(rank -> rank.step() == step);
        endIfComplete();
    }

    boolean isRunning() {
        return deadline != null;
    }

    boolean holdsFailureOf(FirstCause step) {
        return candidates.stream().anyMatch(candidate -> candidate.step() == step);
    }

    /** Starts a check unless one runs. Only a rank's first failure counts: one that has aborted may then exit. */
    void hold(FirstCause step, Failure failure, Timers timers) {
        if (failure.rank() == Failure.NO_RANK || failed.add(new Rank(step, failure.rank()))) {
            candidates.add(new Candidate(step, failure));
        }
        if (deadline == null) {
            unanswered = new HashSet<>();
            steps.forEach(each -> ask(each, unanswered));
            // After the questions, so that the answers which have come are in when it passes.
            deadline = timers.schedule(PATIENCE, this::giveUp);
            endIfComplete();
        }
    }

    private void ask(FirstCause step, Set<FirstCause> awaited) {
        if (step.rankTable.isAnyRunning()) {
            awaited.add(step);
            step.nodes.ask(step.rankTable.runningMembers(), new Message.WhoIsDying(), PATIENCE, answers -> {
                if (awaited.remove(step)) {
                    answers.values().stream()
                            .flatMapToInt(answer -> answer.ranks().toBits().stream())
                            .filter(step.rankTable::isRunning)
                            .forEach(rank -> dying.add(new Rank(step, rank)));
                    endIfComplete();
                }
            });
        }
    }

    /** After an exit or a lost node has been offered to {@link #hold}. */
    void onRanksEnded(FirstCause step) {
        if (isRunning()) {
            dying.removeIf(rank -> rank.step() == step && !step.rankTable.isRunning(rank.number()));
            if (!step.rankTable.isAnyRunning()) {
                unanswered.remove(step);
            }
            endIfComplete();
        }
    }

    /** Judges by what is known now. */
    void end() {
        if (deadline != null) {
            deadline.cancel();
            deadline = null;
            var ranked = new ArrayList<>(candidates);
            ranked.sort(Comparator.comparing(this::weigh));
            unanswered.clear();
            dying.clear();
            failed.clear();
            candidates.clear();
            ranked.forEach(candidate -> candidate.step().settle(candidate.failure()));
        }
    }

    private void endIfComplete() {
        if (unanswered.isEmpty() && dying.isEmpty()) {
            end();
        }
    }

    /** A rank that is dying and has no status yet is to blame all the same. */
    private void giveUp() {
        for (Rank rank : dying) {
            if (!failed.contains(rank)) {
                String host = rank.step().rankTable.nodeOf(rank.number()).host();
                String what = "lost its MPI program, which ended without calling MPI_Finalize";
                candidates.add(new Candidate(
                        rank.step(), Failure.ofRank(rank.number(), host, Failure.Kind.NO_FINALIZE, what)));
            }
        }
        end();
    }

    /**
     * Nothing can have followed from an abort whose rank still runs. But MPICH 5 exits at once, so an abort that the
     * program itself asked for may be the death that the others have noticed.
     */
    private Evidence weigh(Candidate candidate) {
        Failure failure = candidate.failure();
        boolean gone = failure.kind() == Failure.Kind.ABORT
                && (!candidate.step().rankTable.isRunning(failure.rank())
                        || dying.contains(new Rank(candidate.step(), failure.rank())));
        return gone ? Evidence.ENDED : evidenceOf(failure);
    }

    private static Evidence evidenceOf(Failure failure) {
        int signal = Exit.signalIn(failure.exitStatus());
        boolean killed = signal > 0 && signal <= LAST_SIGNAL && !SIGNALS_OF_SURVIVORS.contains(signal);
        return switch (failure.kind()) {
            case LOST_NODE -> Evidence.KILLED;
            case SIGNAL, EXIT, NO_FINALIZE -> killed ? Evidence.KILLED : Evidence.ENDED;
            case ABORT, LIBRARY_ABORT -> Evidence.ABORTED;
            // Trouble of a node's own, such as a crash of its PMIx server, follows from no rank's death.
            default ->
                failure.rank() == Failure.NO_RANK && !failure.host().isEmpty() ? Evidence.KILLED : Evidence.OTHER;
        };
    }
}
