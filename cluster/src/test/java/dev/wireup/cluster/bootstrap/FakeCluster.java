package dev.wireup.cluster.bootstrap;

import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.cluster.orders.DaemonEvent;
import dev.wireup.cluster.orders.Order;
import dev.wireup.cluster.start.DaemonCommands;
import dev.wireup.cluster.start.DaemonJoinInfo;
import dev.wireup.cluster.start.DaemonProcesses;
import dev.wireup.node.context.Caller;
import dev.wireup.node.context.ShellState;
import dev.wireup.node.context.Streams;
import dev.wireup.node.process.RankStarter;
import dev.wireup.node.process.ResourceLimits;
import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.Occupancy;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.AddedHosts;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Shape;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.BlockingQueue;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A job's start with no clock, process or socket. Hosts are n1, n2 and so on, and daemons do as a test tells them. */
final class FakeCluster implements Mailbox.Clock, DaemonProcesses {
    static final Duration JOIN_TIMEOUT = Duration.ofSeconds(30);

    final Mailbox mailbox = new Mailbox(this);
    final Termination termination = new Termination(mailbox, Duration.ZERO, new Termination.Listener() {
        @Override
        public void onCause(Cause cause) {}

        @Override
        public void askRanksToEnd(Signal signal) {}
    });
    final BitSet present = new BitSet();
    /** By the members whose daemons they start. */
    final Map<Integer, Integer> starters = new TreeMap<>();
    /** Of the launcher's own processes, by id. */
    final Map<Integer, List<String>> commands = new TreeMap<>();

    final Map<Integer, String> printed = new TreeMap<>();
    final Map<Integer, Consumer<String>> running = new TreeMap<>();
    final Set<Integer> killed = new TreeSet<>();
    final DaemonBootstrap bootstrap;
    /** What the daemon of a member does once it is started. */
    IntConsumer daemons = member -> join(member, Duration.ofSeconds(1));

    private final ClusterSpec spec;
    private final BitSet registered = new BitSet();
    private long now;

    /** There is one more host, which has no rank. */
    FakeCluster(ClusterSpec.Launcher launcher, int nodes, Shape shape) {
        this(launcher, nodes, shape, false);
    }

    FakeCluster(ClusterSpec.Launcher launcher, int nodes, Shape shape, boolean outliveEachOther) {
        List<Host> hosts = IntStream.rangeClosed(1, nodes + 1)
                .mapToObj(n -> new Host("n" + n, ""))
                .toList();
        boolean batch = launcher == ClusterSpec.Launcher.BATCH;
        spec = new ClusterSpec(
                IntStream.range(0, nodes)
                        .mapToObj(n -> new Placement.Node(hosts.get(n), RangeSet.only(n)))
                        .toList(),
                hosts.stream().map(host -> new Occupancy.HostSlots(host, 1, 1)).toList(),
                launcher,
                BatchSystem.of(batch ? Map.of("SLURM_JOB_ID", "7") : Map.of()),
                new ClusterSpec.LauncherCommand(batch ? "srun" : "ssh", List.of()),
                "",
                shape,
                JOIN_TIMEOUT,
                JOIN_TIMEOUT,
                Optional.empty(),
                Optional.empty(),
                new AddedHosts(host -> {
                    throw new UsageException("this job cannot add " + host.name());
                }));
        var caller = new Caller(
                "head",
                "/opt/wireup",
                List.of(),
                Map.of(),
                new RankStarter.Setup(-1, 0, Map.of(), List.of(), OptionalInt.empty()),
                new ShellState("/", 0, new ResourceLimits(Map.of(), List.of(), 0)),
                new Streams(-1, -1, -1),
                Set.of(),
                new Caller.FrontEndProcess(1, 0, ""));
        DaemonSource source = launcher == ClusterSpec.Launcher.MANUAL
                ? new ManualDaemonSource(this::stopWaiting)
                : DaemonSource.launched(
                        new DaemonCommands(spec, caller, false, outliveEachOther),
                        new DaemonJoinInfo("secret", "", List.of(), spec.dialPatience()),
                        this,
                        "/scratch",
                        this::send);
        bootstrap = new DaemonBootstrap(spec, source, mailbox, termination, order -> quit());
    }

    /** Runs the start, and returns why it failed, or nothing. */
    String run() throws InterruptedException {
        bootstrap.run();
        return Optional.ofNullable(termination.cause()).map(Cause::message).orElse("");
    }

    Duration elapsed() {
        return Duration.ofNanos(now);
    }

    /** As in the real tree, a daemon has its place only once its parent has. */
    void join(int member, Duration delay) {
        mailbox.after(delay, () -> {
            registered.set(member);
            for (int each : registered.stream().toArray()) {
                int parent =
                        each > spec.nodes().size() ? Shape.ROOT : spec.shape().parentOf(each);
                if (parent == Shape.ROOT || present.get(parent)) {
                    attach(each);
                }
            }
        });
    }

    /** The process with this id ends, or the one that another daemon has started for this member. */
    void exit(int id, Duration delay, String why) {
        mailbox.after(
                delay,
                () -> mailbox.post(() -> Optional.ofNullable(running.remove(id))
                        .orElse(words -> bootstrap.onReport(new DaemonEvent.LaunchProcessEnded(id, words)))
                        .accept(why)));
    }

    @Override
    public long nanos() {
        return now;
    }

    @Override
    public @Nullable Runnable poll(BlockingQueue<Runnable> events, long nanos) {
        if (nanos == Long.MAX_VALUE) {
            throw new AssertionError("it waits for ever");
        }
        now += nanos;
        return null;
    }

    @Override
    public void start(
            int id,
            List<String> command,
            Map<String, String> environment,
            DaemonJoinInfo joinInfo,
            Consumer<String> onEnded) {
        commands.put(id, command);
        running.put(id, onEnded);
        (id == 0 ? IntStream.rangeClosed(1, spec.nodes().size()) : IntStream.of(id))
                .forEach(member -> startDaemon(Shape.ROOT, member));
    }

    @Override
    public boolean isAnyRunning(IntPredicate ids) {
        return running.keySet().stream().anyMatch(ids::test);
    }

    @Override
    public String printedBy(int id) {
        return printed.getOrDefault(id, "");
    }

    @Override
    public String lastWordsOf(int id) {
        return printedBy(id).strip();
    }

    @Override
    public void endAll(IntPredicate responsive) {
        killed.addAll(running.keySet());
        running.clear();
    }

    private void send(int starter, Order order) {
        assertThat(present.get(starter)).as("member %d takes an order", starter).isTrue();
        startDaemon(starter, ((Order.StartDaemon) order).member());
    }

    private void startDaemon(int starter, int member) {
        assertThat(termination.hasCause()).as("a daemon starts after a failure").isFalse();
        assertThat(starters.put(member, starter))
                .as("an earlier start of member %d", member)
                .isNull();
        daemons.accept(member);
    }

    private void attach(int member) {
        if (!present.get(member)) {
            present.set(member);
            mailbox.post(() -> bootstrap.onAttached(member));
        }
    }

    private void stopWaiting(Consumer<RangeSet> come) {
        come.accept(RangeSet.of(registered));
        registered.stream().forEach(this::attach);
    }

    private void quit() {
        BitSet told = (BitSet) present.clone();
        mailbox.after(Duration.ofMillis(10), () -> present.andNot(told));
        mailbox.after(
                Duration.ofMillis(20),
                () -> running.keySet()
                        .removeIf(id ->
                                id == 0 ? told.cardinality() == spec.nodes().size() : told.get(id)));
    }
}
