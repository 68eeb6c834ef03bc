package dev.wireup.agent.node;

import dev.wireup.agent.step.Collective;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.protocol.Group;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import dev.wireup.tree.RangeSet;
import java.util.Map;

/** Puts the ranks that ask for a fence or a ring in PMI's words into rounds, one by one. */
final class PmiCollectives {
    private final int step;
    private final RangeSet world;
    private final RangeSet localRanks;
    private final Collectives collectives;
    private final KeyValueStore store;
    private final Collective worldFence;

    PmiCollectives(StepIdentity identity, RangeSet localRanks, Collectives collectives, KeyValueStore store) {
        this.localRanks = localRanks;
        this.collectives = collectives;
        this.store = store;
        step = identity.id();
        world = RangeSet.below(identity.size());
        worldFence = Collective.of(Collective.Kind.FENCE, Map.of(step, world), Group.WORLD.text());
    }

    void fence(Group group, PendingRequest pending) throws LimitExceeded {
        int rank = pending.rank().rank();
        Collective fence = group.text().equals(Group.WORLD.text()) ? worldFence : fenceOf(group);
        fence = fence.inProgram(pending.rank().program());
        RangeSet members = fence.ranksOf(step);
        if (members.contains(rank)) {
            Round round = collectives.roundFor(
                    fence, rank, id -> new FenceRound(id, localAmong(members), store, group.tag()));
            collectives.arrive(round, pending);
        } else {
            pending.answer().accept(new Reply.Refused("invalid_group"));
        }
    }

    void ring(Request.Ring request, PendingRequest pending) throws LimitExceeded {
        int rank = pending.rank().rank();
        Collective ring = Collective.of(Collective.Kind.RING, Map.of(step, world), "")
                .inProgram(pending.rank().program());
        var round = (RingRound) collectives.roundFor(ring, rank, id -> new RingRound(id, localRanks));
        round.offer(rank, request);
        collectives.arrive(round, pending);
    }

    /** The usual fence is spared work that grows with the step. */
    private RangeSet localAmong(RangeSet members) {
        return members.equals(world) ? localRanks : localRanks.within(members);
    }

    /** A group that lists a rank outside the step has no members. */
    private Collective fenceOf(Group group) {
        RangeSet members = switch (group.scope()) {
            case WORLD -> world;
            case NODE -> localRanks;
            case LISTED ->
                group.ranks().stream().allMatch(world::contains) ? RangeSet.of(group.ranks()) : RangeSet.EMPTY;
        };
        return Collective.of(Collective.Kind.FENCE, Map.of(step, members), group.text());
    }
}
