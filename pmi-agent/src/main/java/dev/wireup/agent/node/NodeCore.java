package dev.wireup.agent.node;

import dev.wireup.agent.step.Budget;
import dev.wireup.agent.step.Departure;
import dev.wireup.agent.step.Exit;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.Message;
import dev.wireup.agent.step.MessageCodec;
import dev.wireup.agent.step.Stage;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.protocol.Group;
import dev.wireup.protocol.Limits;
import dev.wireup.protocol.ProcessMapping;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.Lane;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Timers;
import dev.wireup.tree.member.MemberGathers;
import dev.wireup.tree.member.TreeMember;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One step on one node. Events are requests, exits, the tree's messages and timers. Agent thread only. */
public final class NodeCore implements TreeMember.Listener, MemberGathers.Listener {
    private static final int STORAGE_MEBIBYTES = 128;

    private final StepIdentity step;
    private final String host;
    private final List<LocalRank> ranks;
    private final Observer observer;
    private final TreeMember.Channel tree;
    private final KeyValueStore store;
    private final Gets gets;
    private final NodeAttributes nodeAttributes;
    private final JobAttributes jobAttributes;
    private final Collectives collectives;
    private final SharedMemoryNames sharedMemory;
    private final InitRendezvous rendezvous = new InitRendezvous(this::toRoot);
    private final Queries queries = new Queries(this::toRoot);
    private final StageWatch stages;
    private final PmixFront pmix;
    private final RankProcesses processes;
    private Journal journal = Journal.NONE;
    private boolean failed;
    private int exits;

    /** Hears how the step goes. */
    public interface Observer {
        void onJoined(boolean spawned);

        /** The root will not have the node, or cannot be reached. Maybe after {@link #onJoined} too. */
        void onRejected(String reason);

        /** At most once. */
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
        var budget = new Budget(STORAGE_MEBIBYTES, "keys, attributes and barrier groups");
        tree = member.open(step.id(), this);
        RangeSet localRanks = RangeSet.of(numbers);
        store = new KeyValueStore(budget, localRanks);
        gets = new Gets(store, this::toRoot);
        nodeAttributes = new NodeAttributes(budget, ranks.size(), this::toRoot);
        stages = new StageWatch(ranks.size(), processes, this::toRoot);
        sharedMemory = new SharedMemoryNames(step.name());
        jobAttributes = new JobAttributes(step.size(), processes, timers);
        collectives = new Collectives(
                step.size(), localRanks, tree.gather(this), timers, store, budget, this::toRoot, this::exceeded);
        pmix = new PmixFront(ranks, collectives, stages, rendezvous);
        toRoot(new Message.Join(host, localRanks));
    }

    public void setJournal(Journal given) {
        journal = given;
        pmix.setJournal(given);
    }

    public boolean isMeetingInInit() {
        return rendezvous.hasBegun();
    }

    public PmixFront pmix() {
        return pmix;
    }

    /** Calls {@code answer} at most once, now or later, and never for an abort or a request that fails the step. */
    public void onRequest(LocalRank rank, Request request, Consumer<Reply> asker) {
        Consumer<Reply> answer = journal.onRequest(rank, request, asker);
        try {
            if (request instanceof Request.Abort abort) {
                report(Failure.ofAbort(rank.rank(), host, abort));
            } else if (request instanceof Request.Unservable unservable) {
                answer.accept(new Reply.Refused(unservable.reason()));
            } else if (rank.isInitialised() && !isGreeting(request)) {
                serve(request, new Waiter(rank, answer));
            } else {
                answer.accept(greet(rank, request));
            }
        } catch (LimitExceeded e) {
            onMisbehaved(rank, String.valueOf(e.getMessage()));
        }
    }

    /** {@code what} continues "rank N on HOST ...". */
    public void onMisbehaved(LocalRank rank, String what) {
        report(Failure.ofRank(rank.rank(), host, Failure.GENERAL_STATUS, what));
    }

    public void onStarted(LocalRank rank, long pid) {
        rank.setPid(pid);
        if (rank.isInitialised()) {
            processes.onInitialised(rank);
            jobAttributes.onStarted(rank);
        }
        journal.onStarted(rank);
        stages.advance(rank, Stage.LAUNCHED);
    }

    public void onHangUp(LocalRank rank) {
        if (!rank.isInitialised()) {
            journal.onSilentHangUp(rank);
        }
        if (!pmix.isOffered() || (rank.isInitialised() && !rank.speaksPmix())) {
            depart(rank, false);
        } else if (!rank.hasDeparted() && !rank.speaksPmix()) {
            toRoot(new Message.Left(rank.rank(), Departure.UNPLUGGED, List.of()));
            rendezvous.onUnplugged(rank);
        }
    }

    /** After the rank's last request has been served. */
    public void onExit(LocalRank rank, Exit exit) {
        exits++;
        pmix.onExit(rank);
        journal.onExit(rank, exit);
        stages.advance(rank, Stage.LAUNCHED);
        toRoot(new Message.Exited(rank.rank(), exit, depart(rank, false)));
    }

    /** Offers a cause to the root, which chooses among them. */
    public void report(Failure failure) {
        toRoot(new Message.Failed(failure));
    }

    /** The node hears no more of the step. */
    public void close() {
        tree.close();
    }

    /** When the step is over: the names of the shared memory that ranks may have left, if any may have. */
    public Optional<Pattern> leftoverSharedMemory() {
        return ranks.stream().anyMatch(LocalRank::isInsideMpi) ? Optional.of(sharedMemory.pattern()) : Optional.empty();
    }

    private static boolean isGreeting(Request request) {
        return request instanceof Request.Init
                || request instanceof Request.InitAck
                || request instanceof Request.FullInit;
    }

    private Reply greet(LocalRank rank, Request request) {
        if (!isGreeting(request)) {
            return new Reply.Refused("init_must_come_first");
        }
        if (pmix.isSoleProtocol()) {
            onMisbehaved(rank, "speaks PMI, and --pmi pmix withholds that; leave --pmi and WIREUP_PMI out");
        }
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
        return new Reply.Identity(
                rank.rank(), step.size(), rank.appnum(), pmix.heritage().parent());
    }

    private void serve(Request request, Waiter waiter) throws LimitExceeded {
        Consumer<Reply> answer = waiter.answer();
        if (request instanceof Request.Get get && isOwnKvs(get.kvsName())) {
            get(waiter.rank(), get.key(), answer);
        } else if (request instanceof Request.Get get) {
            queries.ask(Message.Operation.GET, get.kvsName(), get.key(), waiter);
        } else if (request instanceof Request.Put put) {
            answer.accept(put(waiter.rank(), put));
        } else if (request instanceof Request.Fence fence) {
            collectives.fence(Objects.requireNonNullElse(fence.group(), Group.WORLD), waiter);
        } else if (request instanceof Request.Simple simple) {
            answer.accept(simple(waiter.rank(), simple));
        } else if (request instanceof Request.Ring ring) {
            collectives.ring(ring, waiter);
        } else if (request instanceof Request.GetJobAttribute get) {
            rendezvous.onGet(get.key());
            jobAttributes.get(get.key(), waiter);
        } else if (request instanceof Request.PutNodeAttribute put) {
            sharedMemory.notice(put.key(), put.value());
            nodeAttributes.put(put.key(), put.value());
            answer.accept(Reply.Simple.DONE);
        } else if (request instanceof Request.GetNodeAttribute get) {
            nodeAttributes.get(get, waiter);
        } else if (request instanceof Request.Publish publish) {
            queries.ask(Message.Operation.PUBLISH, publish.service(), publish.port(), waiter);
        } else if (request instanceof Request.Lookup lookup) {
            queries.ask(Message.Operation.LOOKUP, lookup.service(), "", waiter);
        } else if (request instanceof Request.Unpublish unpublish) {
            queries.ask(Message.Operation.UNPUBLISH, unpublish.service(), "", waiter);
        } else if (request instanceof Request.Spawn spawn) {
            queries.spawn(spawn, waiter);
        } else if (request instanceof Request.Connect connect) {
            queries.ask(Message.Operation.CONNECT, connect.kvsName(), "", waiter);
        } else {
            answer.accept(new Reply.Refused("already_attached"));
        }
    }

    private void get(@Nullable LocalRank asker, String key, Consumer<Reply> answer) {
        if (key.equals(ProcessMapping.KEY)) {
            jobAttributes.getMapping(asker, Limits.INTEL_MAPPING_BYTES, answer);
        } else {
            rendezvous.onGet(key);
            gets.get(key, answer);
        }
    }

    private Reply put(LocalRank rank, Request.Put put) throws LimitExceeded {
        if (!isOwnKvs(put.kvsName())) {
            return new Reply.Refused("unknown_kvsname");
        } else if (put.key().equals(ProcessMapping.KEY)) {
            return new Reply.Refused("key_is_read_only");
        }
        sharedMemory.notice(put.key(), put.value());
        store.put(rank.rank(), put.key(), put.value());
        return Reply.Simple.DONE;
    }

    private boolean isOwnKvs(String name) {
        return name.isEmpty() || name.equals(step.name());
    }

    private Reply simple(LocalRank rank, Request.Simple request) {
        return switch (request) {
            case GET_MAXES -> Reply.Simple.MAXES;
            case GET_APPNUM -> new Reply.Value(Integer.toString(rank.appnum()));
            case GET_KVS_NAME -> new Reply.Value(step.name());
            case GET_UNIVERSE_SIZE -> jobAttributes.universeSize();
            case DISCONNECT -> Reply.Simple.DONE;
            case FINALIZE -> {
                stages.advance(rank, Stage.FINALIZED);
                depart(rank, true);
                yield Reply.Simple.DONE;
            }
        };
    }

    private Departure depart(LocalRank rank, boolean finalizing) {
        boolean isNews = !rank.hasDeparted();
        Departure departure = rank.depart(finalizing);
        if (isNews) {
            toRoot(new Message.Left(rank.rank(), departure, collectives.enteredBy(rank.rank())));
            rendezvous.onDeparted(rank);
            nodeAttributes.onDeparted(rank);
        }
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
            jobAttributes.onLayout(complete.layout());
            collectives.onLayout(complete.layout());
            pmix.onLayout(complete.layout());
        } else if (message instanceof Message.Answer answer) {
            queries.onAnswer(answer);
        } else if (message instanceof Message.Query visit) {
            get(
                    null,
                    visit.detail(),
                    reply ->
                            toRoot(reply instanceof Reply.Value found ? visit.grant(found.value()) : visit.refuse("")));
        } else if (message instanceof Message.Failed verdict) {
            fail(verdict.failure());
        } else if (message instanceof Message.Dismissed) {
            observer.onDismissed();
        } else if (message instanceof Message.Fetch fetch) {
            gets.onFetch(fetch.put());
        } else if (message instanceof Message.Fetched fetched) {
            onFetched(fetched);
        } else if (message instanceof Message.RollCall call) {
            toRoot(new Message.Absent(call.round(), collectives.absentFrom(call.round())));
        } else if (message instanceof Message.DeathCheck check) {
            toRoot(new Message.Dying(check.id(), processes.dyingAmong(ranks)));
        } else if (message instanceof Message.Withdrawal withdrawal) {
            collectives.onWithdrawn(withdrawal.round());
        } else {
            throw new MalformedFrame("it sent a message that only nodes send");
        }
    }

    @Override
    public void onGathered(GatherId id, byte[] parts) {
        try {
            collectives.onGathered(id, parts);
        } catch (LimitExceeded e) {
            exceeded(e);
        }
    }

    @Override
    public void onGatherBroken(String what) {
        report(Failure.ofHost(host, "the root, speaking to " + host + ", " + what));
    }

    @Override
    public void onRootLost(String reason) {
        if (exits < ranks.size()) {
            observer.onRejected(reason);
            fail(Failure.ofHost(host, host + " lost the step's root: " + reason));
        }
        observer.onDismissed();
    }

    private void onWelcome(Message.Welcome welcome) {
        if (welcome.directModex()) {
            store.useDirectModex();
        }
        welcome.heritage().preput().forEach(store::preput);
        jobAttributes.setUniverseSize(welcome.heritage().universeSize());
        pmix.setHeritage(welcome.heritage());
        observer.onJoined(!welcome.heritage().parent().isEmpty());
    }

    private void onFetched(Message.Fetched fetched) {
        try {
            gets.onFetched(fetched);
        } catch (LimitExceeded e) {
            exceeded(e);
        }
    }

    private void exceeded(LimitExceeded limit) {
        report(Failure.ofHost(host, "the ranks together " + limit.getMessage()));
    }

    private void fail(Failure failure) {
        if (!failed) {
            failed = true;
            pmix.onFailed();
            observer.onFailed(failure);
        }
    }

    private void toRoot(Message message) {
        tree.sendToRoot(Lane.CONTROL, MessageCodec.encode(message));
    }
}
