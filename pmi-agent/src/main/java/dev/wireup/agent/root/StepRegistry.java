package dev.wireup.agent.root;

import dev.wireup.agent.step.Answer;
import dev.wireup.agent.step.Collective;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.Message;
import dev.wireup.agent.step.MessageCodec;
import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.PendingAnswer;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Timers;
import dev.wireup.tree.root.TreeRoot;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** A step and those that it has spawned. They share names, can read each other's KVS, and meet. Agent thread only. */
public final class StepRegistry implements TreeRoot.Listener {
    final NameService names;
    final DeathCheck deathCheck = new DeathCheck();
    final RootCollectives acrossSteps;

    BiConsumer<String, RangeSet> onDeaths = (step, ranks) -> {};

    private final Map<Integer, RootCore> byId = new LinkedHashMap<>();

    /** The timeout is for the collectives of several steps, or zero for none. */
    public StepRegistry(NameService names, TreeRoot root, Timers timers, Duration fenceTimeout) {
        this.names = names;
        var nodes = new NodeChannel(root.open(ChannelIds.CROSS_STEP, this));
        acrossSteps = new RootCollectives(nodes, this, timers, fenceTimeout, this::failAll);
    }

    /** The listener gets the kvsname and the ranks, for each loss that the other ranks are to be told of. */
    public void whenRanksDie(BiConsumer<String, RangeSet> listener) {
        onDeaths = listener;
    }

    /** Nothing once the step has been closed. */
    public Optional<RootCore> named(String kvsName) {
        return byId.values().stream()
                .filter(step -> step.identity().name().equals(kvsName))
                .findAny();
    }

    /** The ranks of all the steps that have not been closed. */
    public long size() {
        return byId.values().stream().mapToLong(step -> step.identity().size()).sum();
    }

    @Override
    public void onQuestion(int member, byte[] payload, PendingAnswer answer) {
        if (!(MessageCodec.decode(payload) instanceof Message.Withdrawal withdrawal)) {
            throw new MalformedFrame("it asked what only a step can answer");
        }
        answer.send(acrossSteps.withdraw(withdrawal.round(), member).encode());
    }

    /** Those of the collective's steps that have not been closed. */
    List<RootCore> stepsOf(Collective collective) {
        return collective.steps().stream()
                .filter(byId::containsKey)
                .map(byId::get)
                .toList();
    }

    void add(RootCore step) {
        byId.put(step.identity().id(), step);
        deathCheck.add(step.cause);
    }

    void remove(RootCore step) {
        byId.remove(step.identity().id());
        deathCheck.remove(step.cause);
        acrossSteps.blameAbsentees();
    }

    void ask(Message.Query query, String asker, Consumer<Answer> answer) throws LimitExceeded {
        Optional<RootCore> step = named(query.subject());
        switch (query.operation()) {
            case PUBLISH, LOOKUP, UNPUBLISH -> names.ask(query, asker, answer);
            case CONNECT -> answer.accept(step.isEmpty() ? Answer.refused("unknown_jobid") : Answer.DONE);
            case GET ->
                step.ifPresentOrElse(
                        other -> other.gets.get(query, answer), () -> answer.accept(Answer.refused("unknown_kvsname")));
        }
    }

    private void failAll(Failure failure) {
        byId.values().forEach(step -> step.fail(failure));
    }
}
