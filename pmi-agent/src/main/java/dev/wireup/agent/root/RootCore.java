package dev.wireup.agent.root;

import dev.wireup.agent.step.Answer;
import dev.wireup.agent.step.Collective;
import dev.wireup.agent.step.Departure;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.Message;
import dev.wireup.agent.step.MessageCodec;
import dev.wireup.agent.step.OnLoss;
import dev.wireup.agent.step.SpawnContext;
import dev.wireup.agent.step.Stage;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.agent.step.StepRules;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.PendingAnswer;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Timers;
import dev.wireup.tree.root.TreeRoot;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** One step as its root sees it. Events come from the tree and from timers. Agent thread only. */
public final class RootCore implements TreeRoot.Listener {
    final FirstCause cause;
    final RemoteGets gets;

    private final StepIdentity identity;
    private final Observer observer;
    private final NodeChannel nodes;
    private final RankTable rankTable;
    private final SpawnContext spawnContext;
    private final StepRegistry steps;
    private final Timers.Timer joinDeadline;
    private final Map<Stage, Integer> nodesAtStage = new EnumMap<>(Stage.class);
    private final RootCollectives collectives;
    private final StepRules rules;
    private Runnable onEnded = () -> {};
    private boolean ended;

    /** Hears how the step goes. */
    public interface Observer {
        /** At most once. */
        void onFailed(Failure failure);

        /** In a step that goes on without them: for each rank that fails, and each node that is lost. */
        default void onLoss(Failure loss) {}

        /** At most once for each. At the last no rank runs any more, as far as the root can know. */
        void onStage(Stage stage);

        default void onSpawn(String parent, Message.Spawn spawn, Consumer<Answer> answer) {
            answer.accept(Answer.refused("spawn_not_supported"));
        }
    }

    public RootCore(
            StepIdentity step,
            StepRules rules,
            SpawnContext spawnContext,
            StepRegistry steps,
            TreeRoot root,
            Timers timers,
            Observer observer) {
        identity = step;
        this.spawnContext = spawnContext;
        this.steps = steps;
        nodes = new NodeChannel(root.open(step.id(), this));
        this.rules = rules;
        this.observer = observer;
        rankTable = new RankTable(step.size());
        boolean awaited = spawnContext.isAwaitedByParent();
        cause = new FirstCause(
                rankTable,
                new Losses(rules.onLoss(), this::announceLoss),
                rules.independentExits(),
                awaited,
                timers,
                steps.deathCheck,
                nodes,
                this::announce);
        collectives = new RootCollectives(nodes, steps, timers, rules.fenceTimeout(), this::fail);
        gets = new RemoteGets(rankTable, nodes, cause::propose);
        steps.add(this);
        joinDeadline = timers.schedule(rules.joinTimeout(), () -> {
            if (!rankTable.isComplete()) {
                fail(Failure.ofStep("no node joined with ranks " + rankTable.unplaced() + " within "
                        + Timers.describe(rules.joinTimeout())));
            }
        });
    }

    /** An open round, and the members of the tree that have not contributed to it. */
    public record Wait(GatherId round, Collective collective, RangeSet nodes) {}

    public StepIdentity identity() {
        return identity;
    }

    /** Among the step's own rounds, or else among those that it shares with other steps. */
    public Optional<Wait> oldestWait() {
        return collectives.oldestWaitOf(identity.id()).or(() -> steps.acrossSteps.oldestWaitOf(identity.id()));
    }

    /** Of the nodes that have joined. */
    public Layout layout() {
        return rankTable.layout();
    }

    /** Whether every rank has a node. */
    public boolean isComplete() {
        return rankTable.isComplete();
    }

    /** The members of the tree on which a rank still runs. */
    public RangeSet runningMembers() {
        return rankTable.runningMembers();
    }

    /** The ranks that have a node, and have not ended. */
    public RangeSet running() {
        return rankTable.running();
    }

    public boolean isInitialised() {
        return rankTable.isComplete() && nodesAtStage.getOrDefault(Stage.INITIALISED, 0) == rankTable.nodeCount();
    }

    public void whenEnded(Runnable action) {
        onEnded = action;
    }

    /** The step hears no more from the tree. */
    public void close() {
        joinDeadline.cancel();
        steps.remove(this);
        nodes.channel().close();
    }

    public void fail(Failure failure) {
        cause.conclude(failure);
    }

    /** Judges the step as it stands: one that has not ended has failed. */
    public Optional<Failure> conclude() {
        if (cause.isPending()) {
            steps.deathCheck.end();
        }
        if (!rankTable.isComplete() || rankTable.isAnyRunning()) {
            fail(Failure.ofStep("the step was ended before ranks " + rankTable.unfinished() + " had exited"));
        }
        return cause.verdict()
                .or(() -> cause.losses.outcome(!spawnContext.parent().isEmpty()));
    }

    @Override
    public void onMessage(int member, byte[] payload) {
        Message message = MessageCodec.decode(payload);
        if (message instanceof Message.Join join) {
            join(member, join);
        } else if (message instanceof Message.Left left) {
            rankTable.requireOwner(member, left.rank());
            cause.onLeft(left);
            blameAbsentees();
        } else if (message instanceof Message.Exited exited) {
            exited(rankTable.requireOwner(member, exited.rank()), exited);
        } else if (message instanceof Message.Missed missed) {
            rankTable.requireOwner(member, missed.rank());
            cause.onAwaited(missed.rank(), missed.place());

        } else if (message instanceof Message.Reached reached) {
            int count = nodesAtStage.getOrDefault(reached.stage(), 0) + 1;
            nodesAtStage.put(reached.stage(), count);
            if (count == rankTable.nodeCount() && rankTable.isComplete()) {
                observer.onStage(reached.stage());
            }
        } else if (message instanceof Message.Failed failed) {
            cause.propose(failed.failure());
        } else {
            throw new MalformedFrame("it sent a message that only the root sends");
        }
    }

    @Override
    public void onQuestion(int member, byte[] payload, PendingAnswer asker) {
        Message question = MessageCodec.decode(payload);
        Consumer<Answer> answer = given -> asker.send(given.encode());
        if (question instanceof Message.Query query) {
            serve(rankTable.requireOwner(member, query.rank()), query, answer);
        } else if (question instanceof Message.Spawn spawn) {
            rankTable.requireOwner(member, spawn.rank());
            observer.onSpawn(identity.name(), spawn, answer);
        } else if (question instanceof Message.Fetch fetch) {
            gets.fetch(fetch, answer);
        } else if (question instanceof Message.Withdrawal withdrawal) {
            answer.accept(collectives.withdraw(withdrawal.round(), member));
        } else {
            throw new MalformedFrame("it asked what only the root asks");
        }
    }

    @Override
    public void onMemberGone(int member, String reason) {
        Layout.Node node = rankTable.node(member).orElse(null);
        if (node != null && rankTable.isRunning(node)) {
            RangeSet lost = rankTable.giveUpOn(node);

            String message = "lost " + node.host() + " with " + lost.describe("rank") + ": " + reason;
            Failure loss = Failure.ofHost(node.host(), message).as(Failure.Kind.LOST_NODE);
            lost.toBits().stream().forEach(this::withdrawNamesOf);
            if (cause.goesOn()) {
                cause.tolerateLoss(lost, loss);
                cause.losses.add(lost, loss, true);
            } else if (rules.independentExits()) {
                cause.tolerateLoss(lost, loss);
                blameAbsentees();
            } else {
                fail(loss);
            }
            steps.deathCheck.onRanksEnded(cause);
            checkEnded();
        }
    }

    private void join(int member, Message.Join join) {
        Optional<String> objection = rankTable.objection(join);
        if (objection.isPresent()) {
            send(member, new Message.Rejected(objection.get()));
            return;
        }
        Optional<Failure> failure = cause.verdict();
        if (failure.isPresent()) {
            send(member, new Message.Failed(failure.get()));
            send(member, new Message.Dismissed());
            return;
        }
        rankTable.add(member, join);
        send(member, new Message.Welcome(rules.directModex(), spawnContext));
        if (cause.goesOn()) {
            send(member, new Message.Lost(rules.onLoss(), cause.losses.ranks()));
        }
        if (rankTable.isComplete()) {
            nodes.send(rankTable.members(), new Message.Complete(rankTable.layout()));
            observer.onStage(Stage.SET_UP);
        }
    }

    private void exited(Layout.Node node, Message.Exited exited) {
        rankTable.ended(exited.rank());
        withdrawNamesOf(exited.rank());
        cause.onExited(exited, node.host());
        if (exited.departure() == Departure.FINALIZED) {
            // Until now it might have started another program.
            blameAbsentees();
        }
        steps.deathCheck.onRanksEnded(cause);
        if (!rankTable.isRunning(node)) {

            send(node.member(), new Message.Dismissed());
            checkEnded();
        }
    }

    private void withdrawNamesOf(int rank) {
        steps.names.withdraw(identity.name() + "/" + rank);
    }

    private void announceLoss(RangeSet ranks, Failure loss) {
        nodes.send(rankTable.runningMembers(), new Message.Lost(rules.onLoss(), cause.losses.ranks()));
        if (rules.onLoss() == OnLoss.ULFM) {
            steps.onDeaths.accept(identity.name(), ranks);
        }
        observer.onLoss(loss);
        blameAbsentees();
    }

    private void blameAbsentees() {
        collectives.blameAbsentees();
        steps.acrossSteps.blameAbsentees();
    }

    private void serve(Layout.Node node, Message.Query query, Consumer<Answer> answer) {
        try {
            steps.ask(query, identity.name() + "/" + query.rank(), answer);
        } catch (LimitExceeded e) {
            cause.propose(
                    Failure.ofRank(query.rank(), node.host(), Failure.Kind.ERROR, String.valueOf(e.getMessage())));
        }
    }

    private void announce(Failure failure) {
        nodes.send(rankTable.members(), new Message.Failed(failure));
        observer.onFailed(failure);
        steps.acrossSteps.blameAbsentees();
        checkEnded();
    }

    private void checkEnded() {
        if (!ended
                && !cause.isPending()
                && !rankTable.isAnyRunning()
                && (rankTable.isComplete() || cause.verdict().isPresent())) {
            ended = true;
            onEnded.run();
            observer.onStage(Stage.ENDED);
        }
    }

    private void send(int member, Message message) {
        nodes.send(RangeSet.only(member), message);
    }
}
