package dev.wireup.agent.node;

import dev.wireup.agent.step.Budget;
import dev.wireup.agent.step.Collective;
import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.RankSet;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.protocol.Group;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.Timers;
import dev.wireup.tree.TreeMember;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Matches the local ranks' fences and rings into rounds, and takes each round through the tree. */
final class Collectives {
    /** Most rounds fill sooner than this, and then the root hears of them only once. */
    private static final Duration ANNOUNCE_AFTER = Duration.ofMillis(50);

    private final int step;
    private final RankSet localRanks;
    private final Collective worldFence;
    private final TreeMember tree;
    private final Timers timers;
    private final KeyValueStore store;
    private final Budget budget;
    private final Map<String, Integer> roundsBegun = new HashMap<>();
    private final Map<GatherId, Round> open = new LinkedHashMap<>();
    private final Map<GatherId, Timers.Timer> announcements = new HashMap<>();
    private @Nullable Layout layout;

    Collectives(
            StepIdentity step, RankSet localRanks, TreeMember tree, Timers timers, KeyValueStore store, Budget budget) {
        this.step = step.id();
        this.localRanks = localRanks;
        this.tree = tree;
        this.timers = timers;
        this.store = store;
        this.budget = budget;
        worldFence = Collective.fence(RankSet.world(step.size()), Group.WORLD.text());
    }

    void fence(Group group, Waiter waiter) throws LimitExceeded {
        Collective collective = resolve(group);
        if (collective == null || !collective.members().contains(waiter.rank().rank())) {
            waiter.answer().accept(new Reply.Refused("invalid_group"));
            return;
        }
        GatherId id = roundFor(collective, waiter);
        arrive(
                open.computeIfAbsent(
                        id, key -> new FenceRound(id, collective.members(), localRanks, store, group.tag())),
                waiter);
    }

    void ring(Request.Ring request, Waiter waiter) throws LimitExceeded {
        RankSet world = worldFence.members();
        GatherId id = roundFor(Collective.ring(world), waiter);
        var round = (RingRound) open.computeIfAbsent(id, key -> new RingRound(id, world, localRanks));
        round.offer(waiter.rank().rank(), request);
        arrive(round, waiter);
    }

    /** Rounds that began before the layout was known could not tell which nodes they span. */
    void onLayout(Layout complete) {
        layout = complete;
        open.values().forEach(this::report);
    }

    /** Answers a round's ranks, and returns them. */
    List<Waiter> onGathered(GatherId id, List<byte[]> parts) throws LimitExceeded {
        Round round = open.remove(id);
        if (round == null) {
            throw new MalformedFrame("it ended a round that this node is not in");
        }
        round.absorb(parts);
        for (Waiter waiter : round.arrived()) {
            waiter.rank().leaveRound();
            waiter.answer().accept(round.replyFor(waiter.rank().rank()));
        }
        return round.arrived();
    }

    private @Nullable Collective resolve(Group group) {
        if (group.text().equals(Group.WORLD.text())) {
            return worldFence;
        }
        for (int rank : group.ranks()) {
            if (!worldFence.members().contains(rank)) {
                return null;
            }
        }
        RankSet members = switch (group.scope()) {
            case WORLD -> worldFence.members();
            case NODE -> localRanks;
            case LISTED -> RankSet.of(group.ranks());
        };
        return Collective.fence(members, group.text());
    }

    /** The oldest open round of this series that the rank is not in yet, or else the series' next. */
    private GatherId roundFor(Collective collective, Waiter waiter) throws LimitExceeded {
        String name = collective.name();
        for (Round round : open.values()) {
            if (round.id().name().equals(name) && round.awaits(waiter.rank().rank())) {
                return round.id();
            }
        }
        int sequence = roundsBegun.getOrDefault(name, 0);
        if (sequence == 0) {
            budget.replace(name, null, "");
        }
        roundsBegun.put(name, sequence + 1);
        return new GatherId(step, name, sequence);
    }

    private void arrive(Round round, Waiter waiter) {
        round.arrive(waiter);
        if (round.isFull()) {
            report(round);
        } else if (round.arrived().size() == 1) {
            announcements.put(round.id(), timers.schedule(ANNOUNCE_AFTER, () -> report(round)));
        }
    }

    private void report(Round round) {
        Timers.Timer announcement = announcements.remove(round.id());
        if (announcement != null) {
            announcement.cancel();
        }
        if (layout != null) {
            round.report(tree, layout);
        }
    }
}
