package dev.wireup.agent.root;

import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.Message;
import dev.wireup.tree.RangeSet;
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

    private static final int SIGNALLED = 128;
    private static final int LAST_SIGNAL = 31;

    /** SIGABRT and SIGPIPE, which a library suffers when it has lost a peer. */
    private static final Set<Integer> SIGNALS_OF_SURVIVORS = Set.of(6, 13);

    private final Set<Step> steps = new LinkedHashSet<>();
    private final List<Candidate> candidates = new ArrayList<>();
    private final Set<Place> unanswered = new HashSet<>();
    private final Set<Place> dying = new LinkedHashSet<>();
    private final Set<Place> failed = new HashSet<>();
    private Timers.@Nullable Timer deadline;
    private int id;

    /** One of the job's steps. */
    interface Step {
        Roster roster();

        void send(RangeSet members, Message message);

        /** Called for each of its failures, the likeliest cause of the whole job first. */
        void settle(Failure failure);
    }

    /** From the likeliest first cause down. Within one, what came first counts. */
    private enum Evidence {
        KILLED,
        ENDED,
        ABORTED,
        OTHER
    }

    private record Candidate(Step step, Failure failure) {}

    /** A step's member of the tree, or its rank. */
    private record Place(Step step, int number) {}

    /** Whether a rank inside MPI may fail so only because a peer has died. */
    static boolean mayBeAConsequence(Failure failure) {
        Evidence evidence = evidenceOf(failure);
        return evidence == Evidence.ENDED || evidence == Evidence.ABORTED;
    }

    void add(Step step) {
        steps.add(step);
    }

    void remove(Step step) {
        steps.remove(step);
        unanswered.removeIf(place -> place.step() == step);
        dying.removeIf(place -> place.step() == step);
        endIfComplete();
    }

    boolean isRunning() {
        return deadline != null;
    }

    boolean holdsFailureOf(Step step) {
        return candidates.stream().anyMatch(candidate -> candidate.step() == step);
    }

    /** Starts a check unless one runs. Only a rank's first failure counts: one that has aborted may then exit. */
    void hold(Step step, Failure failure, Timers timers) {
        if (failure.rank() == Failure.NO_RANK || failed.add(new Place(step, failure.rank()))) {
            candidates.add(new Candidate(step, failure));
        }
        if (deadline == null) {
            deadline = timers.schedule(PATIENCE, this::giveUp);
            id++;
            for (Step each : steps) {
                RangeSet members = each.roster().runningMembers();
                members.toBits().stream().forEach(member -> unanswered.add(new Place(each, member)));
                each.send(members, new Message.DeathCheck(id));
            }
            endIfComplete();
        }
    }

    void onAnswer(Step step, int member, Message.Dying answer) {
        if (answer.id() == id && unanswered.remove(new Place(step, member))) {
            answer.ranks().toBits().stream()
                    .filter(step.roster()::isRunning)
                    .forEach(rank -> dying.add(new Place(step, rank)));
            endIfComplete();
        }
    }

    /** After an exit or a lost node has been offered to {@link #hold}. A node with no rank left may never answer. */
    void onRanksEnded(Step step, Layout.Node node, RangeSet ranks) {
        if (isRunning()) {
            if (!step.roster().isRunning(node)) {
                unanswered.remove(new Place(step, node.member()));
            }
            ranks.toBits().stream().forEach(rank -> dying.remove(new Place(step, rank)));
            endIfComplete();
        }
    }

    /** For the steps that have no cause yet. */
    void failAll(Failure failure) {
        end();
        List.copyOf(steps).forEach(step -> step.settle(failure));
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
        for (Place rank : dying) {
            if (!failed.contains(rank)) {
                String host = rank.step().roster().nodeOf(rank.number()).host();
                Failure ended = Failure.ofRank(
                        rank.number(),
                        host,
                        Failure.GENERAL_STATUS,
                        "lost its MPI program, which ended without calling MPI_Finalize");
                candidates.add(new Candidate(rank.step(), ended.as("no_finalize")));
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
        boolean gone = failure.kind().equals("abort")
                && (!candidate.step().roster().isRunning(failure.rank())
                        || dying.contains(new Place(candidate.step(), failure.rank())));
        return gone ? Evidence.ENDED : evidenceOf(failure);
    }

    private static Evidence evidenceOf(Failure failure) {
        // A shell passes its command's signal on in its own status.
        int signal = failure.exitStatus() - SIGNALLED;
        boolean killed = signal > 0 && signal <= LAST_SIGNAL && !SIGNALS_OF_SURVIVORS.contains(signal);
        return switch (failure.kind()) {
            case "lost_node" -> Evidence.KILLED;
            case "signal", "exit", "no_finalize" -> killed ? Evidence.KILLED : Evidence.ENDED;
            case "abort", Failure.LIBRARY_ABORT -> Evidence.ABORTED;
            // Trouble of a node's own, such as a crash of its PMIx server, follows from no rank's death.
            default ->
                failure.rank() == Failure.NO_RANK && !failure.host().isEmpty() ? Evidence.KILLED : Evidence.OTHER;
        };
    }
}
