package dev.wireup.stepd.watch;

import dev.wireup.stepd.program.ProcFiles;
import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.Lane;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.member.TreeMember;
import dev.wireup.tree.service.MemberService;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A node's answers to the {@link RankStateCollector}. Agent thread only; what is slow runs on another. */
final class RankStateReporter implements TreeMember.Listener {
    private final EventLoop loop;
    private final Runnable onEnd;
    private final TreeMember.Channel line;
    private final Map<Long, long[]> usage;
    private final Map<String, StepJournal> journals = new HashMap<>();
    private final long memoryKillsAtStart = ProcFiles.memoryKills();
    private @Nullable ThreadPoolExecutor worker;

    RankStateReporter(MemberService service, Map<Long, long[]> usage, Runnable onEnd) {
        this.onEnd = onEnd;
        this.usage = usage;
        loop = service.loop();
        line = service.tree().open(ChannelIds.RANK_STATE, this);
    }

    void add(String step, StepJournal journal, boolean recorded) {
        journals.put(step, journal);
        if (recorded) {
            send(new PayloadWriter().text("hello"));
        }
    }

    void remove(String step) {
        journals.remove(step);
    }

    void later(Duration delay, Runnable action) {
        loop.schedule(delay, action);
    }

    boolean hasRunOutOfMemory() {
        return ProcFiles.memoryKills() > memoryKillsAtStart;
    }

    long[] usageOf(long pid) {
        return Objects.requireNonNullElse(usage.remove(pid), new long[] {-1, -1});
    }

    void record(String step, RankRecord rankRecord) {
        send(rankRecord.writeTo(new PayloadWriter().text("life").text(step).text(rankRecord.host())));
    }

    void noteCancelled() {
        send(new PayloadWriter().text("cancelled"));
    }

    void hint(String step, int rank, String text) {
        send(new PayloadWriter().text("hint").text(step).number(rank).text(text));
    }

    void trace(String step, int rank, String text) {
        send(new PayloadWriter().text("trace").text(step).number(rank).text(text));
    }

    @Override
    public void onMessage(byte[] payload) {
        var in = new PayloadReader(payload);
        PayloadWriter answer = new PayloadWriter().text("answer").number(in.number());
        String question = in.text();
        if (question.equals("clock")) {
            send(answer.wide(System.nanoTime()));
            return;
        }
        if (question.equals("end")) {
            onEnd.run();
            return;
        }
        StepJournal journal = journals.get(in.text());
        List<RankView> views = journal == null ? List.of() : journal.views();
        List<RankView> alive = views.stream()
                .filter(view -> view.pid() > 0 && view.state() != RankView.State.EXITED)
                .toList();
        if (question.equals("stacks")) {
            RangeSet wanted = in.ranges();
            slowly(() -> answer.list(
                    alive.stream().filter(view -> wanted.contains(view.rank())).toList(),
                    view -> answer.number(view.rank()).text(Stacks.of(view.pid()))));
            return;
        }
        answer.flag(journal != null && journal.isMeetingInInit()).list(views, view -> view.writeTo(answer));
        if (in.flag()) {
            slowly(() -> answer.wide(alive.stream()
                    .mapToLong(view -> ProcFiles.pssKibibytes(view.pid()))
                    .sum()));
        } else {
            send(answer.wide(0));
        }
    }

    @Override
    public void onRootLost(String reason) {}

    private void slowly(Supplier<PayloadWriter> work) {
        if (worker == null) {
            worker = new ThreadPoolExecutor(2, 2, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>());
            // A pool's JVM outlives the job.
            worker.allowCoreThreadTimeOut(true);
        }
        worker.execute(() -> {
            PayloadWriter answer = work.get();
            loop.post(() -> send(answer));
        });
    }

    private void send(PayloadWriter payload) {
        line.sendToRoot(Lane.CONTROL, payload.toBytes());
    }
}
