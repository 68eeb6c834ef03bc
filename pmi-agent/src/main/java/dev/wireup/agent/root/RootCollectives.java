package dev.wireup.agent.root;

import dev.wireup.agent.step.Answer;
import dev.wireup.agent.step.Collective;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.Message;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.Timers;
import dev.wireup.tree.root.RootGathers;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;

/** The open rounds of one channel, whatever their kind and their steps. It notices those that can never end. */
final class RootCollectives implements RootGathers.Listener {
    private final NodeChannel nodes;
    private final StepRegistry steps;
    private final Consumer<Failure> onBroken;
    private final RootGathers gathers;
    private final FenceTimeouts timeouts;
    private final Map<GatherId, Collective> open = new LinkedHashMap<>();

    RootCollectives(
            NodeChannel nodes, StepRegistry steps, Timers timers, Duration timeout, Consumer<Failure> onBroken) {
        this.nodes = nodes;
        this.steps = steps;
        this.onBroken = onBroken;
        gathers = nodes.channel().gather(this);
        timeouts = new FenceTimeouts(timeout, timers, steps, gathers, nodes);
    }

    Optional<RootCore.Wait> oldestWaitOf(int step) {
        return open.entrySet().stream()
                .filter(round -> round.getValue().steps().contains(step))
                .findFirst()
                .map(round -> new RootCore.Wait(round.getKey(), round.getValue(), gathers.awaitedIn(round.getKey())));
    }

    Answer withdraw(GatherId round, int member) {
        return new Answer(gathers.withdraw(round, member), "");
    }

    /** When a rank has left, or a step has failed or been closed. */
    void blameAbsentees() {
        new LinkedHashMap<>(open).forEach(this::blame);
    }

    @Override
    public void onGatherOpened(GatherId round) {
        Collective collective = Collective.parse(round.name());
        open.put(round, collective);
        timeouts.start(round, collective);
        blame(round, collective);
    }

    @Override
    public void onGatherClosed(GatherId round) {
        open.remove(round);
        timeouts.cancel(round);
    }

    @Override
    public void onGatherBroken(int member, String what) {
        String host = nodes.channel().nameOf(member);
        onBroken.accept(Failure.ofHost(host, host + " " + what));
    }

    /** A missing rank fails its own step first. The others follow, or their ranks would wait for ever. */
    private void blame(GatherId round, Collective collective) {
        List<RootCore> present = steps.stepsOf(collective);
        boolean broken =
                present.size() < collective.steps().size() && present.stream().anyMatch(step -> step.cause.goesOn());
        for (RootCore step : present) {
            broken |= step.cause.onWaiting(
                    round, collective, collective.ranksOf(step.identity().id()));
        }
        if (broken) {
            onGatherClosed(round);
            present.forEach(step -> nodes.send(step.runningMembers(), new Message.Broken(round.name())));
        } else if (collective.spansSteps()) {
            var ends = new TreeMap<Integer, String>();
            collective
                    .ranksByStep()
                    .forEach((id, ranks) ->
                            ends.put(id, ranks.describe("rank") + " of step " + id + ", which has ended"));
            for (RootCore step : present) {
                int id = step.identity().id();
                ends.remove(id);
                step.cause.verdict().ifPresent(cause -> ends.put(id, "step " + id + ", where " + cause.message()));
            }
            for (String end : ends.values()) {
                Failure failure = Failure.ofStep("ranks were waiting " + collective.place() + " for " + end);
                present.forEach(step -> step.cause.propose(failure.as(Failure.Kind.MISSING_RANK)));
            }
        }
    }
}
