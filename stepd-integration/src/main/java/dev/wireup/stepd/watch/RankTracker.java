package dev.wireup.stepd.watch;

import static java.util.Objects.requireNonNull;

import dev.wireup.agent.node.LocalRank;
import dev.wireup.agent.node.NodeCore;
import dev.wireup.agent.node.RankObserver;
import dev.wireup.agent.step.Exit;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import dev.wireup.stepd.program.ProcFiles;
import dev.wireup.stepd.program.WrappedProgram;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What one step's ranks on this node have done, and when. Agent thread only. */
final class RankTracker implements RankObserver {
    private static final int SIGKILL = 9;
    private static final int SIGPIPE = 13;
    private static final int MAX_EVENTS = 10_000;

    /** A rank that ends closes its socket too, just before we hear of its end. */
    private static final long CLOSED_ON_PURPOSE_NANOS = 5_000_000;

    private final int step;
    private final String host;
    private final NodeCore core;
    private final Recording recording;
    private final RankStateReporter reporter;
    private final Map<LocalRank, Entry> entries = new LinkedHashMap<>();
    private final HeldRanks held;

    private static final class Entry {
        private final List<RankRecord.Event> events = new ArrayList<>(0);
        private RankView.State state = RankView.State.NOT_STARTED;
        private long since = System.nanoTime();
        private @Nullable WrappedProgram wrapped;
        private @Nullable Exit exit;
        private boolean finalized;

        Optional<String> failureBehindWrapper() {
            return wrapped == null ? Optional.empty() : wrapped.failure();
        }

        void forgetWrapped() {
            if (wrapped != null) {
                wrapped.close();
                wrapped = null;
            }
        }
    }

    RankTracker(
            int step,
            String host,
            NodeCore core,
            List<LocalRank> ranks,
            Recording recording,
            RankStateReporter reporter) {
        this.step = step;
        this.host = host;
        this.core = core;
        this.recording = recording;
        this.reporter = reporter;
        held = new HeldRanks(
                host,
                step == 0 ? recording.hold() : Recording.Hold.NOWHERE,
                reporter.loop::schedule,
                process -> reporter.send(new WatchMessage.Held(process)));
        if (reporter.isReleased()) {
            held.release();
        }
        ranks.forEach(rank -> entries.put(rank, new Entry()));
        if (recording.records()) {
            reporter.send(WatchMessage.Simple.RECORDING);
        }
    }

    WatchMessage.Ranks ranks() {
        var views = new ArrayList<RankView>();
        entries.forEach((rank, entry) -> views.add(new RankView(
                rank.rank(), host, rank.pid(), entry.state, (System.nanoTime() - entry.since) / 1_000_000)));
        return new WatchMessage.Ranks(core.isMeetingInInit(), views, 0);
    }

    HeldRanks held() {
        return held;
    }

    /** How each rank has ended, or its MPI program where a wrapper runs on. */
    Map<Integer, String> endings() {
        var endings = new HashMap<Integer, String>();
        entries.forEach((rank, entry) -> {
            if (entry.exit != null) {
                endings.put(rank.rank(), entry.exit.describe() + (entry.finalized ? " after MPI_Finalize" : ""));
            }
            entry.failureBehindWrapper().ifPresent(failure -> endings.put(rank.rank(), failure));
        });
        return endings;
    }

    void close() {
        entries.values().forEach(Entry::forgetWrapped);
    }

    @Override
    public void onStarted(LocalRank rank) {
        Entry entry = entryOf(rank);
        // A quick rank says init before its starter has told us its pid.
        if (entry.state != RankView.State.NOT_STARTED) {
            findWrapped(rank, entry);
        }
        held.onStarted(rank.rank(), rank.pid());
        noteStarted(entry);
    }

    private void noteStarted(Entry entry) {
        if (entry.state == RankView.State.NOT_STARTED) {
            move(entry, RankView.State.STARTED, "launch", entry.since);
        }
    }

    @Override
    public Consumer<Reply> onRequest(LocalRank rank, Request request, Consumer<Reply> answer) {
        Consumer<Reply> traced = recording.trace() == Recording.Trace.NONE ? answer : trace(rank, request, answer);
        if (request instanceof Request.Fence || request instanceof Request.Ring) {
            Entry entry = entryOf(rank);
            entry.state = RankView.State.IN_A_FENCE;
            long entered = System.nanoTime();
            entry.since = entered;
            return reply -> {
                if (entry.state == RankView.State.IN_A_FENCE) {
                    move(entry, RankView.State.INITIALISED, "fence", entered);
                }
                traced.accept(reply);
            };
        } else if (request instanceof Request.Init || request instanceof Request.FullInit) {
            onInit(rank, entryOf(rank));
            return reply -> held.reply(rank.rank(), () -> traced.accept(reply));
        } else if (request == Request.Simple.FINALIZE) {
            entryOf(rank).finalized = true;
            mark(entryOf(rank), RankView.State.FINALIZED, "finalize");
        }
        return traced;
    }

    private void onInit(LocalRank rank, Entry entry) {
        noteStarted(entry);
        if (entry.state != RankView.State.INITIALISED) {
            mark(entry, RankView.State.INITIALISED, "init");
            entry.finalized = false;
            findWrapped(rank, entry);
            held.onInit(rank.rank(), rank.pid());
        }
    }

    private void findWrapped(LocalRank rank, Entry entry) {
        entry.forgetWrapped();
        if (rank.pid() > 0) {
            entry.wrapped = WrappedProgram.behind(rank.pid(), entries.size()).orElse(null);
        }
    }

    @Override
    public void onSilentHangUp(LocalRank rank) {
        Entry entry = entryOf(rank);

        reporter.loop.schedule(Duration.ofNanos(CLOSED_ON_PURPOSE_NANOS), () -> {
            if (entry.state == RankView.State.STARTED && ProcFiles.isRunning(rank.pid())) {
                hint(rank, "it closed PMI_FD before it used it, as some wrappers do; -pmi-port needs no descriptor");
            }
        });
    }

    @Override
    public void onExit(LocalRank rank, Exit exit) {
        Entry entry = entryOf(rank);
        if (entry.state == RankView.State.IN_A_FENCE) {
            move(entry, RankView.State.EXITED, "fence", entry.since);
        }
        if (entry.state == RankView.State.FINALIZED && Exit.signalIn(exit.status()) == SIGPIPE && !rank.speaksPmix()) {
            hint(
                    rank,
                    "a second MPI program in one rank dies of SIGPIPE if the first has shut PMI_FD down,"
                            + " as MPICH 4 and Intel MPI do; launch each by itself, or use mpiexec -pmi-port");
        }
        mark(entry, RankView.State.EXITED, "exit");
        entry.exit = exit;
        held.onExit(rank.rank());
        entry.failureBehindWrapper()
                .filter(failure -> !failure.endsWith(exit.describe()))
                .ifPresent(failure -> hint(rank, failure));
        entry.forgetWrapped();
        if (Exit.signalIn(exit.status()) == SIGKILL && reporter.hasRunOutOfMemory()) {
            hint(rank, "the kernel has killed a process of its cgroup for lack of memory");
        }
        if (recording.records()) {
            long[] usage = reporter.usageOf(rank.pid());
            reporter.send(new WatchMessage.Ended(new RankRecord(
                    step, rank.rank(), host, exit.code(), exit.signal(), usage[0], usage[1], entry.events, false)));
        }
    }

    private Entry entryOf(LocalRank rank) {
        return requireNonNull(entries.get(rank));
    }

    private void hint(LocalRank rank, String text) {
        reporter.send(new WatchMessage.Hint(step, rank.rank(), text));
    }

    private void mark(Entry entry, RankView.State state, String event) {
        long now = System.nanoTime();
        move(entry, state, new RankRecord.Event(event, now, now));
    }

    private void move(Entry entry, RankView.State state, String event, long from) {
        move(entry, state, new RankRecord.Event(event, from, System.nanoTime()));
    }

    private void move(Entry entry, RankView.State state, RankRecord.Event event) {
        entry.state = state;
        entry.since = event.to();
        if (recording.records()
                && (entry.events.size() < MAX_EVENTS || entry.state.compareTo(RankView.State.FINALIZED) >= 0)) {
            entry.events.add(event);
        }
    }

    private Consumer<Reply> trace(LocalRank rank, Request request, Consumer<Reply> answer) {
        boolean values = recording.trace() == Recording.Trace.WITH_VALUES;
        reporter.send(new WatchMessage.Trace(step, rank.rank(), "> " + TraceText.of(request, values)));
        return reply -> {
            String text = TraceText.of(reply, values || request instanceof Request.Simple);
            reporter.send(new WatchMessage.Trace(step, rank.rank(), "< " + text));
            answer.accept(reply);
        };
    }
}
