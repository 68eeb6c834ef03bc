package dev.wireup.agent.node;

import static java.util.Objects.requireNonNull;

import dev.wireup.agent.step.Budget;
import dev.wireup.agent.step.Collective;
import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.Message;
import dev.wireup.protocol.Group;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Timers;
import dev.wireup.tree.member.MemberGathers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Matches the local ranks' fences and rings into rounds, and takes each round through the tree. */
final class Collectives {
    /** Most rounds fill sooner than this, and then the root hears of them only once. */
    private static final Duration ANNOUNCE_AFTER = Duration.ofMillis(50);

    /** The root does not answer a withdrawal that has overtaken its part. */
    private static final Duration WITHDRAW_AGAIN_AFTER = Duration.ofMillis(100);

    private final RangeSet localRanks;
    private final Collective worldFence;
    private final MemberGathers tree;
    private final Timers timers;
    private final KeyValueStore store;
    private final Budget budget;
    private final Consumer<Message> toRoot;
    private final Consumer<LimitExceeded> onExceeded;
    private final Map<String, Series> seriesByName = new HashMap<>();
    private final Map<GatherId, Round> open = new LinkedHashMap<>();
    private final Map<GatherId, Timers.Timer> announcements = new HashMap<>();
    private final Map<GatherId, Timers.Timer> withdrawals = new HashMap<>();
    private @Nullable Layout layout;

    /** The rounds of one collective, which all nodes number alike. */
    private static final class Series {
        private final String name;
        private final List<Round> open = new ArrayList<>(1);
        private int begun;
        private @Nullable RangeSet participants;

        Series(String name) {
            this.name = name;
        }
    }

    Collectives(
            int size,
            RangeSet localRanks,
            MemberGathers tree,
            Timers timers,
            KeyValueStore store,
            Budget budget,
            Consumer<Message> toRoot,
            Consumer<LimitExceeded> onExceeded) {
        this.toRoot = toRoot;
        this.onExceeded = onExceeded;
        this.localRanks = localRanks;
        this.tree = tree;
        this.timers = timers;
        this.store = store;
        this.budget = budget;
        worldFence = Collective.fence(RangeSet.below(size), Group.WORLD.text());
    }

    void fence(Group group, Waiter waiter) throws LimitExceeded {
        Collective collective = resolve(group);
        if (collective == null || !collective.members().contains(waiter.rank().rank())) {
            waiter.answer().accept(new Reply.Refused("invalid_group"));
            return;
        }
        Round round = roundFor(
                collective, waiter, id -> new FenceRound(id, collective.members(), localRanks, store, group.tag()));
        arrive(round, waiter);
    }

    void ring(Request.Ring request, Waiter waiter) throws LimitExceeded {
        RangeSet world = worldFence.members();
        var round = (RingRound) roundFor(Collective.ring(world), waiter, id -> new RingRound(id, world, localRanks));
        round.offer(waiter.rank().rank(), request);
        arrive(round, waiter);
    }

    /** {@code done} gets nothing if the timeout passes. A timeout of zero is none. */
    void exchange(RangeSet members, byte[] blob, Duration timeout, Consumer<Optional<byte[]>> done)
            throws LimitExceeded {
        Round round = begin(
                seriesOf(Collective.pmixFence(members)), id -> new BlobRound(id, members, localRanks, blob, done));
        if (!timeout.isZero()) {
            withdrawals.put(round.id(), timers.schedule(timeout, () -> withdraw(round)));
        }
        report(round);
    }

    /** The round's number is free again, so that this node's next fence meets the one that the others are in. */
    void onWithdrawn(GatherId id) {
        if (!(open.get(id) instanceof BlobRound round)) {
            throw new MalformedFrame("it gave back a part that was not asked for");
        }
        Series series = requireNonNull(seriesByName.get(id.name()));
        tree.withdraw(id);
        if (id.sequence() + 1 == series.begun) {
            series.begun--;
            close(id);
            round.onWithdrawn();
        } else {
            // A later round has its number already, so this one cannot leave a gap.
            round.takePartBack();
            report(round);
        }
    }

    /** Only the root can tell whether the round has ended meanwhile, in which case it has for everybody. */
    private void withdraw(Round round) {
        toRoot.accept(new Message.Withdrawal(round.id()));
        withdrawals.put(round.id(), timers.schedule(WITHDRAW_AGAIN_AFTER, () -> withdraw(round)));
    }

    private Round close(GatherId id) {
        Round round = requireNonNull(open.remove(id));
        requireNonNull(seriesByName.get(id.name())).open.remove(round);
        Timers.Timer withdrawal = withdrawals.remove(id);
        if (withdrawal != null) {
            withdrawal.cancel();
        }
        return round;
    }

    /** The open rounds that a rank has entered. */
    List<GatherId> enteredBy(int rank) {
        var entered = new ArrayList<GatherId>();
        for (Round round : open.values()) {
            if (round.members().contains(rank) && !round.awaits(rank)) {
                entered.add(round.id());
            }
        }
        return entered;
    }

    /** The local ranks that a round still waits for. */
    RangeSet absentFrom(GatherId id) {
        Round round = open.get(id);
        Series series = seriesByName.get(id.name());
        if (round != null) {
            return round.awaited();
        }
        boolean over = series != null && id.sequence() - series.begun < 0;
        return over
                ? RangeSet.of(List.of())
                : localRanks.within(Collective.parse(id.name()).members());
    }

    /** Rounds that began before the layout was known could not tell which nodes they span. */
    void onLayout(Layout complete) {
        layout = complete;
        open.values().forEach(this::report);
    }

    void onGathered(GatherId id, byte[] parts) throws LimitExceeded {
        Round round = close(id);
        round.absorb(parts);
        for (Waiter waiter : round.arrived()) {
            waiter.answer().accept(round.replyFor(waiter.rank().rank()));
        }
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
        RangeSet members = switch (group.scope()) {
            case WORLD -> worldFence.members();
            case NODE -> localRanks;
            case LISTED -> RangeSet.of(group.ranks());
        };
        return Collective.fence(members, group.text());
    }

    /** The collective's oldest open round that the rank is not in yet, or else a new one. */
    private Round roundFor(Collective collective, Waiter waiter, Function<GatherId, Round> maker) throws LimitExceeded {
        Series series = seriesOf(collective);
        for (Round round : series.open) {
            if (round.awaits(waiter.rank().rank())) {
                return round;
            }
        }
        return begin(series, maker);
    }

    private Series seriesOf(Collective collective) throws LimitExceeded {
        Series series = seriesByName.get(collective.name());
        if (series == null) {
            budget.replace(collective.name(), null, collective.name());
            series = new Series(collective.name());
            seriesByName.put(collective.name(), series);
        }
        return series;
    }

    private Round begin(Series series, Function<GatherId, Round> maker) {
        Round round = maker.apply(new GatherId(series.name, series.begun++));
        series.open.add(round);
        open.put(round.id(), round);
        return round;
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
            Series series = requireNonNull(seriesByName.get(round.id().name()));
            if (series.participants == null) {
                series.participants = layout.membersWith(round.members());
            }
            try {
                round.report(tree, series.participants, layout.nodes().size());
            } catch (LimitExceeded e) {
                onExceeded.accept(e);
            }
        }
    }
}
