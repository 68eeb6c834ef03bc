package dev.wireup.stepd.stacks;

import static java.util.Objects.requireNonNull;

import dev.wireup.stepd.program.MpiProcesses;
import dev.wireup.stepd.program.ProcFiles;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/** Looks at a node's ranks side by side. A process can have only one tool attached, so one call runs at a time. */
public final class RankSampler {
    /** For the tools of one call. What they have not seen by then is said to be missing. */
    public static final Duration PATIENCE = Duration.ofSeconds(14);

    private static final Duration SYMBOLS_PATIENCE = Duration.ofSeconds(5);
    private static final Duration BETWEEN_LOOKS = Duration.ofMillis(400);
    /** More than there are cores, since each tool mostly waits for its rank to be scheduled. */
    private static final int SIDE_BY_SIDE = 16;
    /** The JDK makes five pipes to start a process. */
    private static final int DESCRIPTORS_OF_A_TOOL = 10;
    /** For the job, which goes on meanwhile. */
    private static final int SPARE_DESCRIPTORS = 4;

    private final Map<Integer, Long> pids = new TreeMap<>();
    private final Map<Long, MemoryMap> maps = new ConcurrentHashMap<>();
    private final int mostTools;
    private final Tools tools;

    /** Behind a wrapper, it looks at the descendant that has loaded MPI, or else at the last. */
    public RankSampler(Map<Integer, Long> pidsByRank) {
        this(pidsByRank, ProcFiles.freeDescriptors());
    }

    RankSampler(Map<Integer, Long> pidsByRank, long freeDescriptors) {
        mostTools = (int) Math.min(SIDE_BY_SIDE, (freeDescriptors - SPARE_DESCRIPTORS) / DESCRIPTORS_OF_A_TOOL);
        tools = new Tools(PATIENCE.minus(SYMBOLS_PATIENCE));
        pids.putAll(pidsByRank);
    }

    /** For each rank, a line for each frame; or one line that says why not. */
    public Map<Integer, String> stacks(boolean full) {
        Map<Integer, Sample> samples = look(true);
        var symbols = new Symbols(samples.values(), new Tools(SYMBOLS_PATIENCE));
        var stacks = new TreeMap<Integer, String>();
        samples.forEach((rank, sample) -> {
            CallStack stack = symbols.name(sample).stack();
            var lines = new ArrayList<>(full ? stack.full() : stack.folded());
            if (lines.isEmpty()) {
                lines.add("no stack: " + (sample.lack().isEmpty() ? "it has ended" : sample.lack()));
            } else if (!sample.lack().isEmpty() && !stack.isPythonsExit()) {
                lines.add("(" + sample.lack() + ")");
            }
            stacks.put(rank, String.join("\n", lines));
        });
        return stacks;
    }

    public Map<Integer, Place> places() {
        long start = System.nanoTime();
        // py-spy is the slowest tool, so many ranks get it only once.
        Map<Integer, Sample> first = look(pids.size() <= SIDE_BY_SIDE);
        LockSupport.parkNanos(BETWEEN_LOOKS.toNanos() - (System.nanoTime() - start));
        Map<Integer, Sample> second = look(true);

        var all = new ArrayList<>(second.values());
        all.addAll(first.values());
        var symbols = new Symbols(all, new Tools(SYMBOLS_PATIENCE));
        var places = new TreeMap<Integer, Place>();
        second.forEach((rank, sample) ->
                places.put(rank, placeOf(symbols.name(requireNonNull(first.get(rank))), symbols.name(sample))));
        return places;
    }

    private static Place placeOf(Sample earlier, Sample later) {
        boolean seenTwice =
                !earlier.stack().frames().isEmpty() && !later.stack().frames().isEmpty();
        boolean moving =
                earlier.pid() != later.pid() || (seenTwice && later.stack().differsFrom(earlier.stack()));
        boolean gone = later.state().activity() == Place.Activity.EXITED;
        Sample sample = later.stack().frames().isEmpty() && !gone ? earlier : later;
        CallStack stack = sample.stack();
        ThreadState state = sample.state();
        if (state.equals(ThreadState.RESUMED)) {
            boolean sleeps = stack.frames().stream()
                    .takeWhile(StackFrame::isInRuntime)
                    .anyMatch(frame -> frame.function().contains("sleep"));
            state = sleeps ? ThreadState.ASLEEP : state;
        }
        if (!stack.mpiCall().isEmpty() && state.activity() != Place.Activity.STOPPED) {
            state = new ThreadState(Place.Activity.IN_MPI, "");
        }
        if (stack.isPythonsExit()) {
            return new Place(state.activity(), Place.FINALIZE, Place.PYTHON_EXIT, "", state.detail(), false, "");
        }
        Optional<StackFrame> frame = stack.usersFrame(ProcFiles.linkOf(sample.pid(), "exe"));
        return new Place(
                state.activity(),
                stack.mpiCall(),
                frame.map(StackFrame::name).orElse(""),
                frame.map(StackFrame::where).orElse(""),
                state.detail(),
                moving,
                sample.lack());
    }

    private Map<Integer, Sample> look(boolean withPython) {
        ExecutorService threads = Executors.newFixedThreadPool(Math.max(1, mostTools));
        try {
            var pending = new TreeMap<Integer, CompletableFuture<Sample>>();
            pids.forEach((rank, pid) ->
                    pending.put(rank, CompletableFuture.supplyAsync(() -> lookAtRank(pid, withPython), threads)));
            var samples = new TreeMap<Integer, Sample>();
            pending.forEach((rank, sample) -> samples.put(rank, sample.join()));
            return samples;
        } finally {
            threads.shutdown();
        }
    }

    /** A script's command may end at any moment, and the rank has not gone for that. */
    private Sample lookAtRank(long pid, boolean withPython) {
        Sample sample = lookAt(MpiProcesses.programOf(pid), withPython);
        return sample.pid() != pid && !ProcFiles.isRunning(sample.pid()) ? lookAt(pid, withPython) : sample;
    }

    private Sample lookAt(long pid, boolean withPython) {
        MemoryMap map = maps.computeIfAbsent(pid, MemoryMap::new);
        return mostTools > 0
                ? StackReader.sample(pid, map, tools, withPython)
                : new Sample(
                        pid,
                        map,
                        ThreadState.of(pid),
                        new CallStack(List.of(), List.of()),
                        "Wireup may open too few files there to run a tool (ulimit -Hn)");
    }
}
