package dev.wireup.agent.node;

import dev.wireup.agent.step.Answer;
import dev.wireup.agent.step.Departure;
import dev.wireup.agent.step.Exit;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.MemoryBudget;
import dev.wireup.agent.step.Message;
import dev.wireup.agent.step.MessageCodec;
import dev.wireup.agent.step.OnLoss;
import dev.wireup.agent.step.SpawnContext;
import dev.wireup.agent.step.Stage;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.PendingAnswer;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Timers;
import dev.wireup.tree.member.TreeMember;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One step on one node. It follows each rank from its start to its exit, tells the root of that, and acts on the root's
 * messages. {@link PmiRequests} serves what a rank asks for in between. Agent thread only.
 */
public final class NodeCore implements TreeMember.Listener {
    static final int STORAGE_MEBIBYTES = 128;

    final StepIdentity step;
    final List<LocalRank> ranks;
    final Collectives collectives;
    final InitRendezvous rendezvous;
    final StageWatch stages;
    final RankProcesses processes;
    RankObserver rankObserver = RankObserver.NONE;
    SpawnContext spawnContext = SpawnContext.NONE;
    /** Set if the step has PMIx, in which its ranks can meet those of other steps. */
    @Nullable
    Collectives acrossSteps;

    private final String host;
    private final Observer observer;
    private final RootChannel root;
    private final PmiRequests requests;
    private final PmixCalls pmix = new PmixCalls(this);
    private int exits;

    /** Hears how the step goes. */
    public interface Observer {
        void onJoined(boolean spawned);

        /** The root will not have the node, or cannot be reached. Maybe after {@link #onJoined} too. */
        void onRejected(String reason);

        /** At most once. In place of {@link #onJoined} if the step had failed before the node came. */
        void onFailed(Failure failure);

        /** The root has every exit of this node, or is gone. Maybe more than once. */
        void onDismissed();

        default RankProcesses processes() {
            return RankProcesses.UNSEEN;
        }
    }

    /** Asks to join at once. */
    public NodeCore(
            StepIdentity step,
            String host,
            List<LocalRank> ranks,
            TreeMember member,
            Timers timers,
            Observer observer) {
        this.step = step;
        this.host = host;
        this.ranks = ranks;
        this.observer = observer;
        processes = observer.processes();
        var numbers = new BitSet();
        for (LocalRank rank : ranks) {
            numbers.set(rank.rank());
        }
        var budget = new MemoryBudget(STORAGE_MEBIBYTES, "keys, attributes and barrier groups");
        root = new RootChannel(member.open(step.id(), this));
        RangeSet localRanks = RangeSet.of(numbers);
        collectives = new Collectives(root, host, timers, budget, this::report);
        stages = new StageWatch(ranks.size(), processes, root::send);
        rendezvous = new InitRendezvous(ranks, root::send);
        requests = new PmiRequests(this, root, localRanks, budget, timers);
        setAttribute(JobAttributes.DEAD_RANKS_KEY, "");
        root.send(new Message.Join(host, localRanks));
    }

    public void setRankObserver(RankObserver given) {
        rankObserver = given;
    }

    public boolean isMeetingInInit() {
        return rendezvous.hasBegun();
    }

    /** For PMI-1's gets and PMI-2's job attributes alike. */
    public void setAttribute(String key, String value) {
        requests.store.preput(key, value);
        requests.jobAttributes.set(key, value);
    }

    public boolean isWrapped(LocalRank rank) {
        return processes.isWrapped(rank);
    }

    /** The source answers each question once, on the agent's thread, with the path of a file or with nothing. */
    public void setTopology(Consumer<Consumer<Optional<String>>> source) {
        requests.jobAttributes.setTopology(source);
    }

    public PmixCalls pmix() {
        return pmix;
    }

    /** Calls {@code asker} at most once, now or later, and never for an abort or a request that fails the step. */
    public void onRequest(LocalRank rank, Request request, Consumer<Reply> asker) {
        Consumer<Reply> answer = rankObserver.onRequest(rank, request, asker);
        try {
            if (request instanceof Request.Abort abort) {
                rank.failureOfStep(abort, host).ifPresent(this::report);
            } else if (request instanceof Request.Unservable unservable) {
                answer.accept(new Reply.Refused(unservable.reason()));
            } else if (rank.isInitialised() && !rank.mayReturn() && !LocalRank.isGreeting(request)) {
                requests.serve(request, new PendingRequest(rank, answer));
            } else {
                answer.accept(greet(rank, request));
            }
        } catch (LimitExceeded e) {
            onMisbehaved(rank, String.valueOf(e.getMessage()));
        }
    }

    /** {@code what} continues "rank N on HOST ...". */
    public void onMisbehaved(LocalRank rank, String what) {
        report(Failure.ofRank(rank.rank(), host, Failure.Kind.ERROR, what));
    }

    public void onStarted(LocalRank rank, long pid) {
        rank.pid = pid;
        if (rank.isInitialised()) {
            processes.onInitialised(rank);
            requests.jobAttributes.onStarted(rank);
        }
        rankObserver.onStarted(rank);
        stages.advance(rank, Stage.LAUNCHED);
    }

    public void onHangUp(LocalRank rank) {
        if (!rank.isInitialised()) {
            rankObserver.onSilentHangUp(rank);
        }
        if (!pmix.isOffered() || (rank.isInitialised() && !rank.speaksPmix())) {
            depart(rank, false);
        } else if (!rank.hasDeparted() && !rank.speaksPmix()) {
            root.send(new Message.Left(rank.rank(), Departure.CLOSED_UNUSED_SOCKET, List.of()));
            rendezvous.onUnusedSocketClosed(rank);
        }
    }

    /** After the rank's last request has been served. */
    public void onExit(LocalRank rank, Exit exit) {
        exits++;
        rank.exited = true;
        pmix.onExit(rank);
        rankObserver.onExit(rank, exit);
        stages.advance(rank, Stage.LAUNCHED);
        root.send(new Message.Exited(rank.rank(), exit, depart(rank, false)));
    }

    /** Offers a cause to the root, which chooses among them. */
    public void report(Failure failure) {
        root.send(new Message.Failed(failure));
    }

    /** The node hears no more of the step. */
    public void close() {
        root.channel().close();
    }

    /** When the step is over: the names of the shared memory that ranks may have left, if any may have. */
    public Optional<Pattern> leftoverSharedMemory() {
        return ranks.stream().anyMatch(LocalRank::isInsideMpi)
                ? Optional.of(requests.sharedMemory.pattern())
                : Optional.empty();
    }

    private Reply greet(LocalRank rank, Request request) {
        if (!LocalRank.isGreeting(request)) {
            return new Reply.Refused("init_must_come_first");
        }
        if (pmix.isSoleProtocol()) {
            onMisbehaved(rank, "speaks PMI, and --pmi pmix withholds that; leave --pmi and WIREUP_PMI out");
        }
        noticeReturn(rank);
        if (request instanceof Request.Init init) {
            Reply.Version version = init.negotiate();
            if (version.accepted()) {
                stages.advance(rank, Stage.INITIALISED);
            }
            return version;
        }
        if (request instanceof Request.FullInit) {
            // Over PMI_PORT, the init before this came from a connection with no rank yet.
            stages.advance(rank, Stage.INITIALISED);
        }
        return new Reply.Identity(rank.rank(), step.size(), rank.appnum(), spawnContext.parent());
    }

    /** A rank that greets us after its finalize has started another MPI program. */
    void noticeReturn(LocalRank rank) {
        if (rank.mayReturn()) {
            rank.beginNextProgram();
            processes.onInitialised(rank);
            root.send(new Message.Left(rank.rank(), Departure.RETURNED, List.of()));
        }
    }

    void onFinalize(LocalRank rank) {
        stages.advance(rank, Stage.FINALIZED);
        depart(rank, true);
    }

    private Departure depart(LocalRank rank, boolean finalizing) {
        boolean isNews = !rank.hasDeparted();
        Departure departure = rank.depart(finalizing);
        if (isNews) {
            List<GatherId> entered = collectives.enteredBy(step.id(), rank.rank());
            if (acrossSteps != null) {
                entered.addAll(acrossSteps.enteredBy(step.id(), rank.rank()));
            }
            root.send(new Message.Left(rank.rank(), departure, entered));
        }
        rendezvous.onDeparted(rank);
        requests.nodeAttributes.onDeparted(rank);
        return departure;
    }

    @Override
    public void onMessage(byte[] payload) {
        Message message = MessageCodec.decode(payload);
        if (message instanceof Message.Welcome welcome) {
            onWelcome(welcome);
        } else if (message instanceof Message.Rejected rejected) {
            observer.onRejected(rejected.reason());
        } else if (message instanceof Message.Complete complete) {
            requests.jobAttributes.onLayout(complete.layout());
            collectives.onLayout(step.id(), complete.layout());
            pmix.onLayout(complete.layout());
        } else if (message instanceof Message.Failed verdict) {
            fail(verdict.failure());
        } else if (message instanceof Message.Lost lost) {
            rendezvous.fencesMayFail = true;
            pmix.toleratesFaults = lost.rule() == OnLoss.ULFM;
            setAttribute(JobAttributes.DEAD_RANKS_KEY, lost.ranks().toString());
        } else if (message instanceof Message.Broken broken) {
            collectives.giveUp(broken.collective());
        } else if (message instanceof Message.Dismissed) {
            observer.onDismissed();
        } else {
            throw new MalformedFrame("it sent a message that only nodes send");
        }
    }

    @Override
    public void onQuestion(byte[] payload, PendingAnswer asker) {
        Message question = MessageCodec.decode(payload);
        Consumer<Answer> answer = given -> asker.send(given.encode());
        if (question instanceof Message.Query query) {
            requests.get(null, query.detail(), reply -> answer.accept(answerOf(reply)));
        } else if (question instanceof Message.Fetch fetch) {
            answer.accept(
                    requests.store.valueOf(fetch.put()).map(Answer::granted).orElse(Answer.MISSING));
        } else if (question instanceof Message.WhoHasArrived arrived) {
            answer.accept(Answer.granted(collectives.arrivedIn(arrived.round())));
        } else if (question instanceof Message.WhoIsDying) {
            answer.accept(Answer.granted(processes.dyingAmong(ranks)));
        } else {
            throw new MalformedFrame("it asked what only nodes ask");
        }
    }

    @Override
    public void onRootLost(String reason) {
        if (exits < ranks.size()) {
            observer.onRejected(reason);
            fail(Failure.ofHost(host, host + " lost the step's root: " + reason));
        }
        observer.onDismissed();
    }

    private static Answer answerOf(Reply reply) {
        return reply instanceof Reply.Value found ? Answer.granted(found.value()) : Answer.MISSING;
    }

    private void onWelcome(Message.Welcome welcome) {
        spawnContext = welcome.spawnContext();
        requests.onWelcome(welcome);
        observer.onJoined(!spawnContext.parent().isEmpty());
    }

    private void fail(Failure failure) {
        if (pmix.onFailed(failure)) {
            observer.onFailed(failure);
        }
    }
}
