package dev.wireup.stepd.watch;

import dev.wireup.agent.RootAgent;
import dev.wireup.agent.root.RootCore;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.Layout;
import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Timers;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** A guest on a job's tree that asks the nodes about their ranks. Any thread may call its public methods. */
public final class RankStateCollector implements TreeRoot.Listener {
    private static final Duration CENSUS_PATIENCE = Duration.ofSeconds(3);
    private static final Duration STACKS_PATIENCE = Duration.ofSeconds(30);
    private static final int CLOCK_SAMPLES = 5;
    private static final int MAX_HINTS = 1024;
    private static final int MAX_EVENTS = 2_000_000;

    private final RootService service;
    private final EventLoop loop;
    private final TreeRoot.Channel line;
    private final Listener listener;
    private final Map<String, Step> steps = new LinkedHashMap<>();
    private final Map<Integer, BiConsumer<Integer, PayloadReader>> questions = new HashMap<>();
    private final Map<List<Integer>, String> hints = new ConcurrentHashMap<>();
    private final Map<Integer, List<RankRecord>> livesByMember = new ConcurrentHashMap<>();
    private final Map<Integer, Long> clockShifts = new ConcurrentHashMap<>();
    private volatile boolean ending;
    private volatile boolean cancelled;
    private int stepCount;
    private int questionCount;
    private long events;

    /** Called on the agent's thread. */
    public interface Listener {
        void onTrace(int step, int rank, String text);

        void onLongWait(StepView step);
    }

    private record Step(int number, String name, int size, RootCore core) {}

    private RankStateCollector(RootService service, Listener listener) {
        this.service = service;
        this.listener = listener;
        loop = service.loop();
        line = service.tree().open(ChannelIds.RANK_STATE, this);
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
            var found = new TreeMap<Integer, StepView>();
            List<Step> asked = List.copyOf(steps.values());
            for (Step step : asked) {
                ask(
                        runningNodesOf(step),
                        out -> out.text("census").text(step.name()).flag(withMemory),
                        CENSUS_PATIENCE,
                        answers -> {
                            found.put(step.number(), Census.of(step.number(), step.size(), step.core(), answers));
                            if (found.size() == asked.size()) {
                                views.complete(List.copyOf(found.values()));
                            }
                        });
            }
        });
        return views.completeOnTimeout(List.of(), CENSUS_PATIENCE.toSeconds() + 2, TimeUnit.SECONDS);
    }

    /** By rank. Those whose node does not answer in time are left out. */
    public CompletableFuture<Map<Integer, String>> stacks(int number, RangeSet ranks) {
        var stacks = new CompletableFuture<Map<Integer, String>>();
        loop.post(() -> steps.values().stream()
                .filter(step -> step.number() == number)
                .findAny()
                .ifPresentOrElse(
                        step -> {
                            RangeSet nodes = new Layout(step.core().nodes())
                                    .membersWith(ranks)
                                    .within(runningNodesOf(step));
                            ask(
                                    nodes,
                                    out -> out.text("stacks").text(step.name()).ranges(ranks),
                                    STACKS_PATIENCE,
                                    answers -> {
                                        var byRank = new TreeMap<Integer, String>();
                                        answers.values()
                                                .forEach(in -> in.list(() -> Map.entry(in.number(), in.text()))
                                                        .forEach(each -> byRank.put(each.getKey(), each.getValue())));
                                        stacks.complete(byRank);
                                    });
                        },
                        () -> stacks.complete(Map.of())));
        return stacks.completeOnTimeout(Map.of(), STACKS_PATIENCE.toSeconds() + 2, TimeUnit.SECONDS);
    }

    /** Ranks that end from now on were ended by us. */
    public void noteEnding() {
        ending = true;
    }

    /** Fails every step that has not failed yet, and lets the nodes know that nothing more is wanted of their ranks. */
    public void endSteps(String why) {
        loop.post(() -> List.copyOf(steps.values()).forEach(step -> {
            step.core().fail(Failure.ofStep(why));
            line.broadcast(
                    runningNodesOf(step),
                    new PayloadWriter().number(-1).text("end").toBytes());
        }));
    }

    /** Of the first step that has any. The host is that of the lowest rank. */
    public record Running(int step, RangeSet ranks, String host) {}

    /** From what the root knows, without asking a node. */
    public Optional<Running> running() throws IOException {
        return loop.call(() -> {
            for (Step step : steps.values()) {
                RangeSet ranks = step.core().running();
                for (Layout.Node node : step.core().nodes()) {
                    if (!ranks.isEmpty() && node.ranks().contains(ranks.lowest())) {
                        return Optional.of(new Running(step.number(), ranks, node.host()));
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

    /** Once the site has stopped. Their times are of this JVM's {@code nanoTime}. */
    public List<RankRecord> records() {
        var records = new ArrayList<RankRecord>();
        livesByMember.forEach((member, own) ->
                own.forEach(rankRecord -> records.add(rankRecord.shifted(clockShifts.getOrDefault(member, 0L)))));
        records.sort(Comparator.comparingInt(RankRecord::step).thenComparingInt(RankRecord::rank));
        return records;
    }

    Runnable watch(RootAgent root) {
        String name = root.ticket().step().name();
        loop.post(() ->
                steps.put(name, new Step(stepCount++, name, root.ticket().step().size(), root.core())));
        return () -> loop.post(() -> steps.remove(name));
    }

    List<RootCore> cores() {
        return steps.values().stream().map(Step::core).toList();
    }

    @Override
    public void onMessage(int member, byte[] payload) {
        var in = new PayloadReader(payload);
        String kind = in.text();
        if (kind.equals("answer")) {
            questions.getOrDefault(in.number(), (late, answer) -> {}).accept(member, in);
        } else if (kind.equals("cancelled")) {
            cancelled = true;
        } else if (kind.equals("hello")) {
            alignClock(member, CLOCK_SAMPLES, Long.MAX_VALUE);
        } else {
            Step step = steps.get(in.text());
            if (step != null) {
                onNews(member, kind, step.number(), in);
            }
        }
    }

    @Override
    public void onMemberGone(int member, String reason) {}

    private void onNews(int member, String kind, int step, PayloadReader in) {
        if (kind.equals("trace")) {
            listener.onTrace(step, in.number(), in.text());
        } else if (kind.equals("hint") && hints.size() < MAX_HINTS) {
            hints.put(List.of(step, in.number()), in.text());
        } else if (kind.equals("life")) {
            RankRecord rankRecord = RankRecord.read(in, step, in.text(), ending);
            if (events > MAX_EVENTS) {
                rankRecord.events().removeIf(event -> event.name().equals("fence"));
            }
            events += rankRecord.events().size();
            livesByMember.computeIfAbsent(member, unused -> new ArrayList<>()).add(rankRecord);
        }
    }

    /** A node's clock is read halfway through a round trip, and the quickest trip counts. */
    private void alignClock(int member, int samples, long quickest) {
        long sent = System.nanoTime();
        ask(
                RangeSet.only(member),
                out -> out.text("clock"),
                STACKS_PATIENCE,
                answers -> answers.values().forEach(in -> {
                    long trip = System.nanoTime() - sent;
                    if (trip < quickest) {
                        clockShifts.put(member, sent + trip / 2 - in.wide());
                    }
                    if (samples > 1) {
                        alignClock(member, samples - 1, Math.min(trip, quickest));
                    }
                }));
    }

    private static RangeSet runningNodesOf(Step step) {
        return RangeSet.of(step.core().nodes().stream()
                .filter(step.core()::isRunning)
                .map(Layout.Node::member)
                .toList());
    }

    private void ask(
            RangeSet members,
            UnaryOperator<PayloadWriter> question,
            Duration patience,
            Consumer<Map<Integer, PayloadReader>> done) {
        int id = questionCount++;
        var answers = new HashMap<Integer, PayloadReader>();
        Runnable finish = () -> {
            questions.remove(id);
            done.accept(answers);
        };
        Timers.Timer deadline = loop.schedule(members.isEmpty() ? Duration.ZERO : patience, finish);
        questions.put(id, (member, answer) -> {
            answers.put(member, answer);
            if (answers.size() == members.size()) {
                deadline.cancel();
                finish.run();
            }
        });
        line.broadcast(members, question.apply(new PayloadWriter().number(id)).toBytes());
    }
}
