package dev.wireup.agent.node;

import static java.util.Objects.requireNonNull;

import dev.wireup.agent.step.Collective;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.MemoryBudget;
import dev.wireup.agent.step.Message;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Timers;
import dev.wireup.tree.member.MemberGathers;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Numbers a node's rounds of every kind of collective, and takes each through one channel of the tree. */
final class Collectives implements MemberGathers.Listener {
    /** Most rounds fill sooner than this, and then the root hears of them only once. */
    private static final Duration ANNOUNCE_AFTER = Duration.ofMillis(50);
    /** The root refuses a withdrawal that has overtaken its part. */
    private static final Duration WITHDRAW_AGAIN_AFTER = Duration.ofMillis(100);

    private final RootChannel root;
    private final MemberGathers gathers;
    private final String host;
    private final Timers timers;
    private final MemoryBudget budget;
    private final Consumer<Failure> report;
    private final Map<Integer, Layout> layouts = new HashMap<>();
    private final Map<String, Series> seriesByName = new HashMap<>();
    private final Map<GatherId, Round> open = new LinkedHashMap<>();

    /** The rounds of one collective, which all nodes number alike. */
    private static final class Series {
        private final Collective collective;
        private int begun;
        private RangeSet participants = RangeSet.EMPTY;
        private int nodes;
        private boolean broken;
        /** PMIx's go one at a time, so that one which times out can give its number to the next. */
        private final Deque<Exchange> exchanges = new ArrayDeque<>();

        Series(Collective collective) {
            this.collective = collective;
        }
    }

    /** A call of PMIx's, which has a round once those before it have ended. */
    private static final class Exchange {
        private final byte[] blob;
        private final Consumer<Optional<byte[]>> done;
        private Timers.Timer deadline = () -> {};
        private @Nullable BlobRound round;

        Exchange(byte[] blob, Consumer<Optional<byte[]>> done) {
            this.blob = blob;
            this.done = done;
        }
    }

    Collectives(RootChannel root, String host, Timers timers, MemoryBudget budget, Consumer<Failure> report) {
        this.root = root;
        this.host = host;
        this.timers = timers;
        this.budget = budget;
        this.report = report;
        gathers = root.channel().gather(this);
    }

    /** Rounds that began before a layout was known could not tell which nodes they span. */
    void onLayout(int step, Layout layout) {
        layouts.put(step, layout);
        open.values().forEach(this::send);
    }

    void forget(int step) {
        layouts.remove(step);
        // A parent that spawns and connects without end would otherwise use the budget up.
        for (Series series : List.copyOf(seriesByName.values())) {
            String name = series.collective.name();
            if (series.collective.steps().contains(step)
                    && open.keySet().stream().noneMatch(id -> id.name().equals(name))) {
                seriesByName.remove(name);
                budget.release(name, name);
            }
        }
    }

    /** The collective's oldest open round that the rank is not in yet, or else a new one. */
    Round roundFor(Collective collective, int rank, Function<GatherId, Round> maker) throws LimitExceeded {
        for (Round round : open.values()) {
            if (round.awaits(rank) && round.id.name().equals(collective.name())) {
                return round;
            }
        }
        return begin(seriesOf(collective), maker);
    }

    void arrive(Round round, PendingRequest pending) {
        round.arrive(pending);
        if (seriesOf(round).broken) {
            giveUp(round.id.name());
        } else if (round.isFull()) {
            send(round);
        } else if (round.arrived.size() == 1) {
            round.timer = timers.schedule(ANNOUNCE_AFTER, () -> send(round));
        }
    }

    /** For all the local members at once. {@code done} gets nothing after a timeout, or without a lost member. */
    void exchange(Collective collective, byte[] blob, Duration timeout, Consumer<Optional<byte[]>> done)
            throws LimitExceeded {
        Series series = seriesOf(collective);
        if (series.broken) {
            done.accept(Optional.empty());
            return;
        }
        var exchange = new Exchange(blob, done);
        series.exchanges.add(exchange);
        if (!timeout.isZero()) {
            exchange.deadline = timers.schedule(timeout, () -> withdraw(series, exchange));
        }
        beginNext(series);
    }

    private void beginNext(Series series) {
        Exchange next = series.exchanges.peek();
        if (next != null && next.round == null) {
            next.round = begin(series, id -> new BlobRound(id, next.blob, all -> end(series, next, Optional.of(all))));
            send(next.round);
        }
    }

    private void end(Series series, Exchange exchange, Optional<byte[]> result) {
        exchange.deadline.cancel();
        series.exchanges.remove(exchange);
        exchange.done.accept(result);
        beginNext(series);
    }

    /** From now on, every member of the collective gets an error. */
    void giveUp(String name) {
        try {
            Series series = seriesOf(Collective.parse(name));
            series.broken = true;
            List<Round> rounds = open.values().stream()
                    .filter(round -> round.id.name().equals(name))
                    .toList();
            open.values().removeAll(rounds);
            rounds.forEach(Round::refuse);
            List<Exchange> waiting = List.copyOf(series.exchanges);
            series.exchanges.clear();
            waiting.forEach(exchange -> end(series, exchange, Optional.empty()));
        } catch (LimitExceeded e) {
            onExceeded(e);
        }
    }

    /** The open rounds that a rank has entered. */
    List<GatherId> enteredBy(int step, int rank) {
        var entered = new ArrayList<GatherId>();
        for (Round round : open.values()) {
            if (seriesOf(round).collective.ranksOf(step).contains(rank) && !round.awaits(rank)) {
                entered.add(round.id);
            }
        }
        return entered;
    }

    /** Once it is full or over, that is every rank there can be, of whichever step. */
    RangeSet arrivedIn(GatherId id) {
        Round round = open.get(id);
        Series series = seriesByName.get(id.name());
        if (round != null && !round.isFull()) {
            return RangeSet.of(
                    round.arrived.stream().map(each -> each.rank().rank()).toList());
        }
        return series != null && id.sequence() - series.begun < 0 ? RangeSet.below(RangeSet.LIMIT) : RangeSet.EMPTY;
    }

    @Override
    public void onGathered(GatherId id, byte[] parts) {
        Round round = open.remove(id);
        if (round == null) { // It has been given up, though every node had contributed.
            return;
        }
        round.timer.cancel();
        try {
            round.finish(parts);
        } catch (LimitExceeded e) {
            onExceeded(e);
        }
    }

    @Override
    public void onGatherBroken(String what) {
        report.accept(Failure.ofHost(host, "the root, speaking to " + host + ", " + what));
    }

    void onExceeded(LimitExceeded limit) {
        report.accept(Failure.ofHost(host, "the ranks together " + limit.getMessage()));
    }

    private Series seriesOf(Collective collective) throws LimitExceeded {
        Series series = seriesByName.get(collective.name());
        if (series == null) {
            budget.replace(collective.name(), null, collective.name());
            series = new Series(collective);
            seriesByName.put(collective.name(), series);
        }
        return series;
    }

    private <R extends Round> R begin(Series series, Function<GatherId, R> maker) {
        R round = maker.apply(new GatherId(series.collective.name(), series.begun++));
        open.put(round.id, round);
        return round;
    }

    private Series seriesOf(Round round) {
        return requireNonNull(seriesByName.get(round.id.name()));
    }

    /** Tells the tree what this node can: its part once every local member is in, and until then that it waits. */
    private void send(Round round) {
        Series series = seriesOf(round);
        if (round.contributed || !locate(series)) {
            return;
        } else if (!round.isFull()) {
            gathers.announce(round.id, series.participants);
            return;
        }
        round.contributed = true;
        try {
            gathers.contribute(round.id, series.participants, round.part(series.participants.size(), series.nodes));
        } catch (LimitExceeded e) {
            onExceeded(e);
        }
    }

    /** Returns whether the nodes that take part are known. */
    private boolean locate(Series series) {
        if (series.nodes == 0 && layouts.keySet().containsAll(series.collective.steps())) {
            var participants = new BitSet();
            for (int step : series.collective.steps()) {
                Layout layout = requireNonNull(layouts.get(step));
                participants.or(
                        layout.membersWith(series.collective.ranksOf(step)).toBits());
                series.nodes += layout.nodes().size();
            }
            series.participants = RangeSet.of(participants);
        }
        return series.nodes > 0;
    }

    /** Only the root can tell whether the round has ended meanwhile, in which case it has for everybody. */
    private void withdraw(Series series, Exchange exchange) {
        BlobRound round = exchange.round;
        if (round == null) {
            end(series, exchange, Optional.empty());
            return;
        }
        root.ask(new Message.Withdrawal(round.id), answer -> {
            if (!open.containsKey(round.id)) {
                return;
            } else if (!answer.granted()) {
                exchange.deadline = timers.schedule(WITHDRAW_AGAIN_AFTER, () -> withdraw(series, exchange));
                return;
            }
            // Its number is free again, so that this node's next round meets the one that the others are in.
            gathers.withdraw(round.id);
            series.begun--;
            open.remove(round.id);
            end(series, exchange, Optional.empty());
        });
    }
}
