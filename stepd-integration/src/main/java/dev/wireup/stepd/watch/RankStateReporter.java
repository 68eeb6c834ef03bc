package dev.wireup.stepd.watch;

import dev.wireup.stepd.program.ProcFiles;
import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.Lane;
import dev.wireup.tree.PendingAnswer;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.member.TreeMember;
import dev.wireup.tree.service.MemberService;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A node's answers to the {@link RankStateCollector}. Agent thread only; what is slow runs on another. */
final class RankStateReporter implements TreeMember.Listener {
    final EventLoop loop;
    final Map<Integer, RankTracker> trackersByStep = new HashMap<>();

    private final Runnable onEnd;
    private final TreeMember.Channel root;
    private final Map<Long, long[]> usage;
    private final long memoryKillsAtStart = ProcFiles.memoryKills();
    private @Nullable ThreadPoolExecutor worker;

    RankStateReporter(MemberService service, Map<Long, long[]> usage, Runnable onEnd) {
        this.onEnd = onEnd;
        this.usage = usage;
        loop = service.loop();
        root = service.tree().open(ChannelIds.RANK_STATE, this);
    }

    boolean hasRunOutOfMemory() {
        return ProcFiles.memoryKills() > memoryKillsAtStart;
    }

    long[] usageOf(long pid) {
        return Objects.requireNonNullElse(usage.remove(pid), new long[] {-1, -1});
    }

    void send(WatchMessage message) {
        root.sendToRoot(Lane.CONTROL, message.encode());
    }

    @Override
    public void onMessage(byte[] payload) {
        if (WatchMessage.decode(payload) == WatchMessage.Simple.STEPS_ENDED) {
            onEnd.run();
        }
    }

    @Override
    public void onQuestion(byte[] payload, PendingAnswer asker) {
        WatchMessage question = WatchMessage.decode(payload);
        if (question instanceof WatchMessage.ReadStacks read) {
            List<RankView> views = ranksOf(read.step()).views();
            Stream<Map.Entry<Integer, String>> stacks = alive(views)
                    .filter(view -> read.ranks().contains(view.rank()))
                    .map(view -> Map.entry(view.rank(), Stacks.of(view.pid())));
            slowly(asker, () -> new WatchMessage.StackTraces(stacks.toList()));
        } else if (question instanceof WatchMessage.ListRanks list && list.withMemory()) {
            WatchMessage.Ranks ranks = ranksOf(list.step());
            LongStream sizes = alive(ranks.views()).mapToLong(view -> ProcFiles.pssKibibytes(view.pid()));
            slowly(asker, () -> new WatchMessage.Ranks(ranks.meetingInInit(), ranks.views(), sizes.sum()));
        } else if (question instanceof WatchMessage.ListRanks list) {
            asker.send(ranksOf(list.step()).encode());
        } else {
            asker.send(new WatchMessage.Clock(System.nanoTime()).encode());
        }
    }

    private WatchMessage.Ranks ranksOf(int step) {
        RankTracker tracker = trackersByStep.get(step);
        return tracker == null ? new WatchMessage.Ranks(false, List.of(), 0) : tracker.ranks();
    }

    private static Stream<RankView> alive(List<RankView> views) {
        return views.stream().filter(view -> view.pid() > 0 && view.state() != RankView.State.EXITED);
    }

    private void slowly(PendingAnswer asker, Supplier<WatchMessage> work) {
        if (worker == null) {
            worker = new ThreadPoolExecutor(2, 2, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>());
            // A pool's JVM outlives the job.
            worker.allowCoreThreadTimeOut(true);
        }
        worker.execute(() -> {
            byte[] answer = work.get().encode();
            loop.post(() -> asker.send(answer));
        });
    }
}
