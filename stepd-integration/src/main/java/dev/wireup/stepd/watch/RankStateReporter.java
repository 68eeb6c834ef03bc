package dev.wireup.stepd.watch;

import static java.util.Objects.requireNonNull;

import dev.wireup.stepd.program.MemoryKills;
import dev.wireup.stepd.program.MpiProcesses;
import dev.wireup.stepd.program.ProcFiles;
import dev.wireup.stepd.program.ProcessSignals;
import dev.wireup.stepd.stacks.Place;
import dev.wireup.stepd.stacks.RankSampler;
import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.Lane;
import dev.wireup.tree.PendingAnswer;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.member.TreeMember;
import dev.wireup.tree.service.MemberService;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A node's answers to the {@link RankStateCollector}. Agent thread only; what is slow runs on another. */
final class RankStateReporter implements TreeMember.Listener {
    private static final int MAX_WAITING_QUESTIONS = 1024;

    final EventLoop loop;
    final Map<Integer, RankTracker> trackersByStep = new HashMap<>();

    private final Runnable onEnd;
    private final TreeMember.Channel root;
    private final Map<Long, long[]> usage;
    private final MemoryKills memoryKills = new MemoryKills();
    private @Nullable ThreadPoolExecutor toolsThread;
    private @Nullable Executor procThread;
    private boolean released;

    RankStateReporter(MemberService service, Map<Long, long[]> usage, Runnable onEnd) {
        this.onEnd = onEnd;
        this.usage = usage;
        loop = service.loop();
        root = service.tree().open(ChannelIds.RANK_STATE, this);
    }

    boolean hasRunOutOfMemory() {
        return memoryKills.haveHappened();
    }

    long[] usageOf(long pid) {
        return Objects.requireNonNullElse(usage.remove(pid), new long[] {-1, -1});
    }

    void send(WatchMessage message) {
        root.sendToRoot(Lane.CONTROL, message.encode());
    }

    boolean isReleased() {
        return released;
    }

    void forget(int step) {
        Optional.ofNullable(trackersByStep.remove(step)).ifPresent(RankTracker::close);
    }

    @Override
    public void onMessage(byte[] payload) {
        // A stopped rank would not act on TERM.
        released = true;
        var pids = new ArrayList<Long>();
        trackersByStep.values().forEach(tracker -> pids.addAll(tracker.held().release()));
        // A tool that has found a rank stopped stops it again as it leaves.
        if (toolsThread != null && toolsThread.getActiveCount() > 0) {
            toolsThread.execute(() ->
                    pids.stream().filter(pid -> ProcFiles.stateOf(pid) == 'T').forEach(ProcessSignals::resume));
        }
        if (WatchMessage.decode(payload) == WatchMessage.Simple.STEPS_ENDED) {
            onEnd.run();
        }
    }

    @Override
    public void onQuestion(byte[] payload, PendingAnswer asker) {
        WatchMessage question = WatchMessage.decode(payload);
        if (question instanceof WatchMessage.ReadStacks read) {
            Map<Integer, Long> pids = pidsOf(read.step());
            pids.keySet().removeIf(rank -> !read.ranks().contains(rank));
            withTools(
                    asker,
                    () -> new WatchMessage.StackTraces(
                            merged(new RankSampler(pids).stacks(read.full()), stack -> stack)));
        } else if (question instanceof WatchMessage.FindPlaces find) {
            findPlaces(find.step(), asker);
        } else if (question instanceof WatchMessage.ListRanks list && list.withMemory()) {
            WatchMessage.Ranks ranks = ranksOf(list.step());
            LongStream sizes = pidsOf(list.step()).values().stream().mapToLong(ProcFiles::pssKibibytes);
            aside(asker, () -> new WatchMessage.Ranks(ranks.meetingInInit(), ranks.views(), sizes.sum()));
        } else if (question instanceof WatchMessage.ListRanks list) {
            asker.send(ranksOf(list.step()).encode());
        } else if (question == WatchMessage.Simple.READ_WRITTEN) {
            List<Long> pids = trackersByStep.keySet().stream()
                    .flatMap(step -> pidsOf(step).values().stream())
                    .toList();
            aside(
                    asker,
                    () -> new WatchMessage.Written(
                            pids.stream().mapToLong(ProcFiles::bytesWritten).sum()));
        } else if (question == WatchMessage.Simple.LIST_PROCESSES) {
            listProcesses(asker);
        } else {
            asker.send(new WatchMessage.Clock(System.nanoTime()).encode());
        }
    }

    private void findPlaces(int step, PendingAnswer asker) {
        RankTracker tracker = trackersByStep.get(step);
        Map<Integer, String> endings = tracker == null ? Map.of() : tracker.endings();
        Map<Integer, Long> pids = pidsOf(step);
        pids.keySet().removeAll(endings.keySet());
        withTools(asker, () -> {
            var places = new TreeMap<>(new RankSampler(pids).places());
            endings.forEach((rank, how) -> places.put(rank, Place.of(Place.Activity.EXITED, how)));
            return new WatchMessage.Places(merged(places, Place::key));
        });
    }

    /** Only nodes that run step 0 are asked. Its id is not 0 after a restart, but it is still their lowest. */
    private void listProcesses(PendingAnswer asker) {
        int first = trackersByStep.isEmpty() ? 0 : Collections.min(trackersByStep.keySet());
        List<RankView> ready = ranksOf(first).views().stream()
                .filter(view -> view.pid() > 0)
                .filter(view ->
                        !requireNonNull(trackersByStep.get(first)).held().isOnItsWay(view.rank()))
                .toList();
        aside(
                asker,
                () -> new WatchMessage.Processes(ready.stream()
                        .map(view -> RankProcess.of(view.rank(), view.host(), MpiProcesses.programOf(view.pid())))
                        .toList()));
    }

    /** The lowest rank's value stands for all whose keys are equal. */
    private static <V> List<Map.Entry<V, RangeSet>> merged(Map<Integer, V> byRank, UnaryOperator<V> key) {
        var alike = new LinkedHashMap<V, List<Integer>>();
        byRank.forEach((rank, value) -> alike.computeIfAbsent(key.apply(value), unused -> new ArrayList<>())
                .add(rank));
        return alike.values().stream()
                .map(ranks -> Map.entry(requireNonNull(byRank.get(ranks.get(0))), RangeSet.of(ranks)))
                .toList();
    }

    private WatchMessage.Ranks ranksOf(int step) {
        RankTracker tracker = trackersByStep.get(step);
        return tracker == null ? new WatchMessage.Ranks(false, List.of(), 0) : tracker.ranks();
    }

    /** Of the ranks that run. */
    private Map<Integer, Long> pidsOf(int step) {
        var pids = new HashMap<Integer, Long>();
        ranksOf(step).views().stream()
                .filter(view -> view.pid() > 0 && view.state() != RankView.State.EXITED)
                .forEach(view -> pids.put(view.rank(), view.pid()));
        return pids;
    }

    /** A process can have only one tool attached. */
    private void withTools(PendingAnswer asker, Supplier<WatchMessage> work) {
        toolsThread = toolsThread == null ? oneThread() : toolsThread;
        answerOn(toolsThread, asker, work);
    }

    private void aside(PendingAnswer asker, Supplier<WatchMessage> work) {
        procThread = procThread == null ? oneThread() : procThread;
        answerOn(procThread, asker, work);
    }

    private void answerOn(Executor thread, PendingAnswer asker, Supplier<WatchMessage> work) {
        thread.execute(() -> {
            byte[] answer = work.get().encode();
            loop.post(() -> asker.send(answer));
        });
    }

    /** It ends when idle, since a pool's JVM outlives the job. The root gives up on a question that is dropped. */
    private static ThreadPoolExecutor oneThread() {
        return new ThreadPoolExecutor(
                0,
                1,
                1,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(MAX_WAITING_QUESTIONS),
                new ThreadPoolExecutor.DiscardPolicy());
    }
}
