package dev.wireup.agent.root;

import dev.wireup.agent.step.Collective;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.Heritage;
import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.Message;
import dev.wireup.agent.step.MessageCodec;
import dev.wireup.agent.step.Stage;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.agent.step.StepRules;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.Lane;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Timers;
import dev.wireup.tree.root.RootGathers;
import dev.wireup.tree.root.TreeRoot;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** One step as its root sees it. Events come from the tree and from timers. Agent thread only. */
public final class RootCore implements TreeRoot.Listener, RootGathers.Listener {
    private final Observer observer;
    private final TreeRoot.Channel tree;
    private final Roster roster;
    private final String name;
    private final Heritage heritage;
    private final Family family;
    private final Visits visits;
    private final Timers.Timer joinDeadline;
    private final Map<Stage, Integer> nodesAtStage = new EnumMap<>(Stage.class);
    private final FirstCause cause;
    private final RootGathers gathers;
    private final FenceWatch fenceWatch;
    private final Fetches fetches;
    private final StepRules rules;
    private Runnable onEnded = () -> {};
    private boolean ended;

    /** Hears how the step goes. */
    public interface Observer {
        /** At most once. */
        void onFailed(Failure failure);

        /** At most once for each. At the last no rank runs any more, as far as the root can know. */
        void onStage(Stage stage);

        default void onSpawn(String parent, Message.Spawn spawn, Consumer<Message.Answer> answer) {
            answer.accept(new Message.Answer(spawn.id(), false, "spawn_not_supported"));
        }
    }

    /** A step with no parent. */
    public RootCore(StepIdentity step, StepRules rules, TreeRoot root, Timers timers, Observer observer) {
        this(step, rules, Heritage.NONE, new Family(new NameTable()), root, timers, observer);
    }

    public RootCore(
            StepIdentity step,
            StepRules rules,
            Heritage heritage,
            Family family,
            TreeRoot root,
            Timers timers,
            Observer observer) {
        name = step.name();
        this.heritage = heritage;
        this.family = family;
        tree = root.open(step.id(), this);
        gathers = tree.gather(this);
        this.rules = rules;
        this.observer = observer;
        roster = new Roster(step.size());
        cause = new FirstCause(
                roster,
                rules.independentExits(),
                heritage.isAwaitedByParent(),
                timers,
                family.deathCheck(),
                this::broadcast,
                this::announce);
        family.deathCheck().add(cause);
        fenceWatch = new FenceWatch(rules.fenceTimeout(), timers, roster, gathers, this::broadcast, cause::propose);
        fetches = new Fetches(roster, this::broadcast, cause::propose);
        visits = new Visits(roster, this::send);
        family.add(name, visits);
        joinDeadline = timers.schedule(rules.joinTimeout(), () -> {
            if (!roster.isComplete()) {
                fail(Failure.ofStep("no node joined with ranks " + roster.unplaced() + " within "
                        + Timers.describe(rules.joinTimeout())));
            }
        });
    }

    /** An open round, and the members of the tree that have not contributed to it. */
    public record Wait(GatherId round, Collective collective, RangeSet nodes) {}

    public Optional<Wait> oldestWait() {
        return gathers.open().stream()
                .findFirst()
                .map(round -> new Wait(round, Collective.parse(round.name()), gathers.awaitedIn(round)));
    }

    /** Those that have joined. */
    public List<Layout.Node> nodes() {
        return roster.layout().nodes();
    }

    public boolean isRunning(Layout.Node node) {
        return roster.isRunning(node);
    }

    /** The ranks that have a node, and have not ended. */
    public RangeSet running() {
        return roster.running();
    }

    public boolean isInitialised() {
        return roster.isComplete() && nodesAtStage.getOrDefault(Stage.INITIALISED, 0) == roster.nodeCount();
    }

    public void whenEnded(Runnable action) {
        onEnded = action;
    }

    /** The step hears no more from the tree. */
    public void close() {
        joinDeadline.cancel();
        family.remove(name);
        family.deathCheck().remove(cause);
        tree.close();
    }

    public void fail(Failure failure) {
        cause.conclude(failure);
    }

    /** Judges the step as it stands: one that has not ended has failed. */
    public Optional<Failure> conclude() {
        if (cause.isPending()) {
            family.deathCheck().end();
        }
        if (!roster.isComplete() || roster.isAnyRunning()) {
            fail(Failure.ofStep("the step was ended before ranks " + roster.unfinished() + " had exited"));
        }
        return cause.verdict();
    }

    @Override
    public void onMessage(int member, byte[] payload) {
        Message message = MessageCodec.decode(payload);
        if (message instanceof Message.Join join) {
            join(member, join);
        } else if (message instanceof Message.Left left) {
            roster.requireOwner(member, left.rank());
            cause.onLeft(left);
            for (GatherId round : gathers.open()) {
                cause.onWaiting(round);
            }
        } else if (message instanceof Message.Exited exited) {
            exited(roster.requireOwner(member, exited.rank()), exited);
        } else if (message instanceof Message.Missed missed) {
            roster.requireOwner(member, missed.rank());
            cause.onAwaited(missed.rank(), missed.place());
        } else if (message instanceof Message.Query query) {
            answer(roster.requireOwner(member, query.rank()), query);
        } else if (message instanceof Message.Answer answer) {
            visits.onAnswer(answer);
        } else if (message instanceof Message.Spawn spawn) {
            roster.requireOwner(member, spawn.rank());
            observer.onSpawn(name, spawn, answer -> send(member, answer));
        } else if (message instanceof Message.Reached reached) {
            int nodes = nodesAtStage.getOrDefault(reached.stage(), 0) + 1;
            nodesAtStage.put(reached.stage(), nodes);
            if (nodes == roster.nodeCount() && roster.isComplete()) {
                observer.onStage(reached.stage());
            }
        } else if (message instanceof Message.Failed failed) {
            cause.propose(failed.failure());
        } else if (message instanceof Message.Fetch fetch) {
            fetches.onFetch(member, fetch);
        } else if (message instanceof Message.Fetched fetched) {
            fetches.onFetched(fetched);
        } else if (message instanceof Message.Absent absent) {
            fenceWatch.onAbsent(member, absent);
        } else if (message instanceof Message.Dying dying) {
            family.deathCheck().onAnswer(cause, member, dying);
        } else if (message instanceof Message.Withdrawal withdrawal) {
            if (gathers.withdraw(withdrawal.round(), member)) {
                send(member, withdrawal);
            }
        } else {
            throw new MalformedFrame("it sent a message that only the root sends");
        }
    }

    @Override
    public void onGatherOpened(GatherId id) {
        cause.onWaiting(id);
        fenceWatch.onOpened(id);
    }

    @Override
    public void onGatherClosed(GatherId id) {
        fenceWatch.onClosed(id);
    }

    @Override
    public void onGatherBroken(int member, String what) {
        fail(Failure.ofHost(tree.nameOf(member), tree.nameOf(member) + " " + what));
    }

    @Override
    public void onMemberGone(int member, String reason) {
        Layout.Node node = roster.node(member).orElse(null);
        if (node != null && roster.isRunning(node)) {
            RangeSet lost = roster.giveUpOn(node);
            visits.onNodeEnded(member);
            Failure loss = Failure.ofHost(
                            node.host(), "lost " + node.host() + " with " + lost.describe("rank") + ": " + reason)
                    .as("lost_node");
            if (rules.independentExits()) {
                cause.tolerateLoss(lost, loss);
                gathers.open().forEach(cause::onWaiting);
            } else {
                fail(loss);
            }
            family.deathCheck().onRanksEnded(cause, node, lost);
            checkEnded();
        } else if (node != null) {
            fetches.onGone(node);
        }
    }

    private void join(int member, Message.Join join) {
        Optional<String> objection = roster.objection(join);
        if (objection.isPresent()) {
            send(member, new Message.Rejected(objection.get()));
            return;
        }
        Optional<Failure> failure = cause.verdict();
        if (failure.isPresent()) {
            send(
                    member,
                    new Message.Rejected(Failure.ALREADY + ": " + failure.get().message()));
            return;
        }
        roster.add(member, join);
        send(member, new Message.Welcome(rules.directModex(), heritage));
        if (roster.isComplete()) {
            broadcast(roster.members(), new Message.Complete(roster.layout()));
            observer.onStage(Stage.SET_UP);
        }
    }

    private void exited(Layout.Node node, Message.Exited exited) {
        roster.ended(exited.rank());
        family.withdraw(name + "/" + exited.rank());
        cause.onExited(exited, node.host());
        family.deathCheck().onRanksEnded(cause, node, RangeSet.only(exited.rank()));
        if (!roster.isRunning(node)) {
            visits.onNodeEnded(node.member());
            send(node.member(), new Message.Dismissed());
            checkEnded();
        }
    }

    private void answer(Layout.Node node, Message.Query query) {
        try {
            family.ask(query, name + "/" + query.rank(), answer -> send(node.member(), answer));
        } catch (LimitExceeded e) {
            cause.propose(
                    Failure.ofRank(query.rank(), node.host(), Failure.GENERAL_STATUS, String.valueOf(e.getMessage())));
        }
    }

    private void announce(Failure failure) {
        broadcast(roster.members(), new Message.Failed(failure));
        observer.onFailed(failure);
        checkEnded();
    }

    private void checkEnded() {
        if (!ended
                && !cause.isPending()
                && !roster.isAnyRunning()
                && (roster.isComplete() || cause.verdict().isPresent())) {
            ended = true;
            onEnded.run();
            observer.onStage(Stage.ENDED);
        }
    }

    private void send(int member, Message message) {
        tree.send(member, Lane.CONTROL, MessageCodec.encode(message));
    }

    private void broadcast(RangeSet members, Message message) {
        tree.broadcast(members, MessageCodec.encode(message));
    }
}
