package dev.wireup.stepd.watch;

import dev.wireup.agent.RootAgent;
import dev.wireup.agent.root.RootCore;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.Layout;
import dev.wireup.stepd.stacks.Place;
import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Asks a job's nodes about their ranks. Any thread may call its public methods. */
public final class RankStateCollector implements TreeRoot.Listener {
    private static final Duration SNAPSHOT_PATIENCE = Duration.ofSeconds(3);
    private static final Duration STACKS_PATIENCE = Duration.ofSeconds(30);
    private static final int CLOCK_SAMPLES = 5;
    private static final RangeSet EVERY_RANK = RangeSet.below(RangeSet.LIMIT);
    private static final int MAX_HINTS = 1024;

    private final RootService service;
    private final EventLoop loop;
    private final TreeRoot.Channel nodes;
    private final Listener listener;
    private final Map<Integer, RootCore> steps = new TreeMap<>();
    private final Map<List<Integer>, String> hints = new ConcurrentHashMap<>();
    private final RankRecords records = new RankRecords();
    private final List<Integer> firstIds = new CopyOnWriteArrayList<>(List.of(0));
    private int nextId;
    /** Of the present attempt's step 0, which a restart may shrink. */
    private volatile int firstSize;

    private volatile boolean ending;
    private volatile boolean cancelled;

    /** Called on the agent's thread. */
    public interface Listener {
        void onTrace(int step, int rank, String text);

        void onLongWait(StepView step);

        void onHeld(RankProcess process);
    }

    private RankStateCollector(RootService service, Listener listener) {
        this.service = service;
        this.listener = listener;
        loop = service.loop();
        nodes = service.tree().open(ChannelIds.RANK_STATE, this);
    }

    public static RankStateCollector at(RootService service, Listener listener) throws IOException {
        return service.loop().call(() -> new RankStateCollector(service, listener));
    }

    /** Tells the listener once of each wait that lasts this long. */
    public void warnAfter(Duration patience) {
        loop.post(() -> new LongWaits(patience, service.rankTimers(), this, listener).start());
    }

    /** Every running step, even if a node does not answer. */
    public CompletableFuture<List<StepView>> snapshot(boolean withMemory) {
        var views = new CompletableFuture<List<StepView>>();
        loop.post(() -> {
            var found = new TreeMap<Integer, StepViewBuilder>();
            int count = steps.size();
            if (count == 0) {
                views.complete(List.of());
            }
            steps.forEach((id, step) -> {
                var question = new WatchMessage.ListRanks(id, withMemory);
                ask(step.runningMembers(), question, WatchMessage.Ranks.class, SNAPSHOT_PATIENCE, answers -> {
                    found.put(id, new StepViewBuilder(step, answers));
                    if (found.size() == count) {
                        views.complete(found.entrySet().stream()
                                .map(each -> each.getValue().build(each.getKey() - firstId(), found.values()))
                                .toList());
                    }
                });
            });
        });
        return views.completeOnTimeout(List.of(), SNAPSHOT_PATIENCE.toSeconds() + 2, TimeUnit.SECONDS);
    }

    /** By rank. Those whose node does not answer in time are left out. */
    public CompletableFuture<Map<Integer, String>> stacks(int step, RangeSet ranks, boolean full) {
        var question = new WatchMessage.ReadStacks(firstId() + step, ranks, full);
        return askNodesWith(step, ranks, question, WatchMessage.StackTraces.class, STACKS_PATIENCE)
                .thenApply(answers -> byRank(answers.stream().flatMap(node -> node.merged().stream())));
    }

    /** The same, of every rank on the nodes that have one of these. */
    public CompletableFuture<Map<Integer, Place>> places(int step, RangeSet ranks) {
        return askNodesWith(
                        step,
                        ranks,
                        new WatchMessage.FindPlaces(firstId() + step),
                        WatchMessage.Places.class,
                        STACKS_PATIENCE)
                .thenApply(answers -> byRank(answers.stream().flatMap(node -> node.merged().stream())));
    }

    /** Of step 0's ranks, in their order. Empty until a debugger can attach to them all. */
    public CompletableFuture<List<RankProcess>> processes() {
        return askNodesWith(
                        0,
                        EVERY_RANK,
                        WatchMessage.Simple.LIST_PROCESSES,
                        WatchMessage.Processes.class,
                        SNAPSHOT_PATIENCE)
                .thenApply(answers -> answers.stream()
                        .flatMap(node -> node.ranks().stream())
                        .sorted(Comparator.comparingInt(RankProcess::rank))
                        .toList())
                .thenApply(ranks -> ranks.size() < firstSize ? List.of() : ranks);
    }

    /** A number that changes whenever a rank on the nodes of step 0 writes. */
    public CompletableFuture<Long> bytesWritten() {
        return askNodesWith(
                        0, EVERY_RANK, WatchMessage.Simple.READ_WRITTEN, WatchMessage.Written.class, SNAPSHOT_PATIENCE)
                .thenApply(answers ->
                        answers.stream().mapToLong(WatchMessage.Written::bytes).sum());
    }

    /** Lets the held ranks go on. */
    public void release() {
        loop.post(() ->
                cores().forEach(step -> nodes.broadcast(step.runningMembers(), WatchMessage.Simple.RELEASE.encode())));
    }

    /** Ranks that end from now on were ended by us. */
    public void noteEnding() {
        ending = true;
    }

    public boolean isEnding() {
        return ending;
    }

    /** Fails every step that has not failed yet, and lets the nodes know that nothing more is wanted of their ranks. */
    public void endSteps(String why) {
        loop.post(() -> cores().forEach(step -> {
            step.fail(Failure.ofStep(why));
            nodes.broadcast(step.runningMembers(), WatchMessage.Simple.STEPS_ENDED.encode());
        }));
    }

    /** Of the first step that has any. The host is that of the lowest rank. */
    public record Running(int step, RangeSet ranks, String host) {}

    /** From what the root knows, without asking a node. */
    public Optional<Running> running() throws IOException {
        return loop.call(() -> {
            for (RootCore step : steps.values()) {
                RangeSet ranks = step.running();
                for (Layout.Node node : step.layout().nodes()) {
                    if (!ranks.isEmpty() && node.ranks().contains(ranks.lowest())) {
                        return Optional.of(new Running(step.identity().id() - firstId(), ranks, node.host()));
                    }
                }
            }
            return Optional.empty();
        });
    }

    /** Whether a node has seen the batch system end the job. */
    public boolean isCancelled() {
        return cancelled;
    }

    public Optional<String> hintAbout(int step, int rank) {
        return Optional.ofNullable(hints.get(List.of(step, rank)));
    }

    /** Steps are numbered from 0 again, starting with the next. */
    public void beginAttempt() {
        loop.post(() -> {
            firstIds.add(nextId);
            hints.clear();
            ending = false;
        });
    }

    /** By attempt, once the tree has stopped. Their times are of this JVM's {@code nanoTime}. */
    public List<List<RankRecord>> records() {
        return records.byAttempt(firstIds);
    }

    Runnable watch(RootAgent root) {
        int id = root.ticket().step().id();
        loop.post(() -> {
            steps.put(id, root.core());
            nextId = id + 1;
            if (id == firstId()) {
                firstSize = root.ticket().step().size();
            }
        });
        return () -> loop.post(() -> steps.remove(id));
    }

    /** Of the present attempt's step 0. Nodes know steps by their ids, and users by their numbers. */
    private int firstId() {
        return firstIds.get(firstIds.size() - 1);
    }

    List<RootCore> cores() {
        return List.copyOf(steps.values());
    }

    @Override
    public void onMessage(int member, byte[] payload) {
        WatchMessage message = WatchMessage.decode(payload);
        if (message == WatchMessage.Simple.CANCELLED) {
            cancelled = true;
        } else if (message == WatchMessage.Simple.RECORDING) {
            alignClock(member, CLOCK_SAMPLES, Long.MAX_VALUE);
        } else if (message instanceof WatchMessage.Trace trace && steps.containsKey(trace.step())) {
            listener.onTrace(trace.step() - firstId(), trace.rank(), trace.text());
        } else if (message instanceof WatchMessage.Held held) {
            listener.onHeld(held.process());
        } else if (message instanceof WatchMessage.Hint hint && hints.size() < MAX_HINTS) {
            hints.put(List.of(hint.step() - firstId(), hint.rank()), hint.text());
        } else if (message instanceof WatchMessage.Ended ended) {
            records.add(member, ending ? ended.rankRecord().whileEnding() : ended.rankRecord());
        }
    }

    /** A node's clock is read halfway through a round trip, and the quickest trip counts. */
    private void alignClock(int member, int samples, long quickest) {
        long sent = System.nanoTime();
        ask(RangeSet.only(member), WatchMessage.Simple.READ_CLOCK, WatchMessage.Clock.class, Duration.ZERO, answers -> {
            long trip = System.nanoTime() - sent;
            for (WatchMessage.Clock clock : answers.values()) {
                if (trip < quickest) {
                    records.setClockShift(member, sent + trip / 2 - clock.nanos());
                }
                if (samples > 1) {
                    alignClock(member, samples - 1, Math.min(trip, quickest));
                }
            }
        });
    }

    private static <V> Map<Integer, V> byRank(Stream<Map.Entry<V, RangeSet>> merged) {
        var byRank = new HashMap<Integer, V>();
        merged.forEach(each -> each.getValue().toBits().stream().forEach(rank -> byRank.put(rank, each.getKey())));
        return byRank;
    }

    /** Completes in time even if the tree has stopped. */
    private <A extends WatchMessage> CompletableFuture<Collection<A>> askNodesWith(
            int number, RangeSet ranks, WatchMessage question, Class<A> kind, Duration patience) {
        var answers = new CompletableFuture<Collection<A>>();
        loop.post(() -> {
            RootCore step = steps.get(firstId() + number);
            RangeSet asked = step == null
                    ? RangeSet.EMPTY
                    : step.layout().membersWith(ranks).within(step.runningMembers());
            ask(asked, question, kind, patience, byMember -> answers.complete(byMember.values()));
        });
        return answers.completeOnTimeout(List.of(), patience.toSeconds() + 2, TimeUnit.SECONDS);
    }

    private <A extends WatchMessage> void ask(
            RangeSet members, WatchMessage question, Class<A> kind, Duration patience, Consumer<Map<Integer, A>> done) {
        nodes.ask(members, question.encode(), patience, payloads -> {
            var answers = new HashMap<Integer, A>();
            payloads.forEach((member, payload) -> answers.put(member, kind.cast(WatchMessage.decode(payload))));
            done.accept(answers);
        });
    }
}
