package dev.wireup.harness.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.wireup.cluster.bootstrap.DaemonBootstrap;
import dev.wireup.cluster.bootstrap.DaemonSource;
import dev.wireup.cluster.bootstrap.ManualDaemonSource;
import dev.wireup.cluster.orders.DaemonEvent;
import dev.wireup.cluster.orders.DaemonEventCodec;
import dev.wireup.cluster.orders.Order;
import dev.wireup.cluster.orders.OrderCodec;
import dev.wireup.cluster.start.DaemonCommands;
import dev.wireup.cluster.start.DaemonJoinInfo;
import dev.wireup.cluster.start.DaemonProcesses;
import dev.wireup.launcher.cli.Command;
import dev.wireup.launcher.cli.CommandLine;
import dev.wireup.launcher.cli.option.Context;
import dev.wireup.node.context.Caller;
import dev.wireup.node.context.ShellState;
import dev.wireup.node.context.Streams;
import dev.wireup.node.process.RankStarter;
import dev.wireup.node.process.ResourceLimits;
import dev.wireup.supervisor.binding.Topology;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.Lane;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.member.TreeMember;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.root.TreeSettings;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.BlockingQueue;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The start of daemons on the real tree, with simulated time, machines and processes. */
class DaemonStartTest {
    private static final int ORDERINGS = 40;

    private enum Fault {
        NONE,
        NEVER_STARTS,
        EXITS,
        CUT_OFF,
        REACHES_ONLY_THE_ROOT
    }

    @ParameterizedTest
    @ValueSource(strings = {"ssh", "fork", "slurm", "manual"})
    void onlyFaultyHostsAreBlamedAndEveryDaemonThatJoinedQuits(String launcher) throws Exception {
        for (int ordering = 0; ordering < ORDERINGS; ordering++) {
            var start = new Start(launcher, new Random(ordering * 7919L));

            start.bootstrap.run();
            Cause cause = start.termination.cause();
            start.bootstrap.dismiss(() -> start.present);

            String story = "ordering " + ordering + ": " + cause;
            assertThat(cause == null).as(story).isEqualTo(start.faulty.isEmpty());
            if (cause == null) {
                assertThat(start.quit).as(story).hasSize(start.spec.nodes().size());
                assertThat(start.present.isEmpty()).as(story).isTrue();
            } else {
                String blamed = cause.message().replaceAll("^.*?(?=n\\d)|(:| within| and).*", "");
                assertThat(blamed.split(", ", -1)).as(story).isSubsetOf(start.faulty);
                assertThat(start.quit).as(story).containsAll(start.toldToQuit);
            }
        }
    }

    /** One launch. Machine m runs the daemon of member m, on the host n<i>m</i>. */
    private static final class Start
            implements Mailbox.Clock, DaemonProcesses, TreeRoot.Listener, Termination.Listener {
        final Set<String> faulty = new TreeSet<>();
        final Set<Integer> toldToQuit = new TreeSet<>();
        final Set<Integer> quit = new TreeSet<>();
        final BitSet present = new BitSet();
        final ClusterSpec spec;
        final Termination termination;
        final DaemonBootstrap bootstrap;
        private final Clock clock = new Clock();
        private final Mailbox mailbox = new Mailbox(this);
        private final Random random;
        private final List<Machine> machines;

        Start(String launcher, Random random) throws UsageException {
            this.random = random;
            int nodes = 2 + random.nextInt(30);
            spec = specOf(launcher, nodes, List.of("flat", "kary:3", "binomial").get(random.nextInt(3)));
            termination = new Termination(mailbox, Duration.ZERO, this);
            machines = Machine.network(
                    nodes + 1,
                    clock,
                    (from, to, frame, deliver) -> clock.schedule(Duration.ofNanos(random.nextInt(500_000)), deliver));
            List<String> names =
                    spec.allHosts().stream().map(each -> each.host().name()).toList();
            var root = new TreeRoot(new TreeSettings(spec.shape(), spec.nodeTimeout(), names, nodes), clock);
            machines.get(0).listen(root::adopt);
            TreeRoot.Channel orders = root.open(ChannelIds.ORDERS, this);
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
            DaemonSource source = DaemonSource.launched(
                    new DaemonCommands(spec, caller, false),
                    new DaemonJoinInfo("secret", "", List.of(), spec.dialPatience()),
                    this,
                    "/scratch",
                    (member, order) -> orders.send(member, Lane.CONTROL, OrderCodec.encode(order)));
            if (launcher.equals("manual")) {
                source = new ManualDaemonSource(come -> come.accept(root.stopWaiting()));
                startAll();
            }
            bootstrap = new DaemonBootstrap(spec, source, mailbox, termination, order -> {
                present.stream().forEach(toldToQuit::add);
                orders.broadcast(
                        RangeSet.of(IntStream.rangeClosed(1, nodes).boxed().toList()), OrderCodec.encode(order));
            });
        }

        private static ClusterSpec specOf(String launcher, int nodes, String shape) throws UsageException {
            String manual = launcher.equals("manual") ? " --listen head:1 --secret-file secret" : "";
            String line = "run -launcher " + launcher + manual + " --join-timeout 30 --tree " + shape + " -hosts n[1-"
                    + nodes + "] app";
            var context = new Context(
                    Map.of(),
                    "head",
                    (path, limit) -> "correct horse battery staple",
                    1,
                    Topology.ofThisMachine(List.of()));
            return ((Command.Run) CommandLine.parse(List.of(line.split(" ", -1)), context))
                    .job()
                    .cluster();
        }

        private void startAll() {
            IntStream.rangeClosed(1, spec.nodes().size()).forEach(member -> startDaemon(member, why -> {}));
        }

        private void startDaemon(int member, Consumer<String> onEnded) {
            Machine machine = machines.get(member);
            Fault fault = random.nextInt(20) > 0 ? Fault.NONE : Fault.values()[1 + random.nextInt(4)];
            if (fault != Fault.NONE && fault != Fault.REACHES_ONLY_THE_ROOT) {
                faulty.add("n" + member);
            }
            machine.schedule(Duration.ofMillis(random.nextInt(random.nextInt(10) == 0 ? 10_000 : 300)), () -> {
                if (fault == Fault.CUT_OFF) {
                    machine.cutOff();
                } else if (fault == Fault.REACHES_ONLY_THE_ROOT) {
                    machine.blockPeers();
                }
                if (fault == Fault.EXITS) {
                    onEnded.accept("it exited");
                } else if (fault != Fault.NEVER_STARTS) {
                    new Daemon(member, onEnded).tree.join("n" + member, spec.dialPatience());
                }
            });
        }

        @Override
        public long nanos() {
            return clock.nanos();
        }

        @Override
        public @Nullable Runnable poll(BlockingQueue<Runnable> events, long nanos) {
            assertThat(nanos).as("a wait with no limit").isLessThan(Long.MAX_VALUE);
            clock.runUntil(() -> !events.isEmpty(), Duration.ofNanos(nanos));
            return events.poll();
        }

        @Override
        public void start(
                int id,
                List<String> command,
                Map<String, String> environment,
                DaemonJoinInfo joinInfo,
                Consumer<String> onEnded) {
            if (joinInfo.isStartedByBatchSystem()) {
                startAll();
            } else {
                startDaemon(id, why -> mailbox.post(() -> onEnded.accept(why)));
            }
        }

        @Override
        public boolean isAnyRunning(IntPredicate ids) {
            return false;
        }

        @Override
        public String printedBy(int id) {
            return "";
        }

        @Override
        public String lastWordsOf(int id) {
            return "";
        }

        @Override
        public void endAll(IntPredicate responsive) {}

        @Override
        public void onMessage(int member, byte[] payload) {
            mailbox.post(() -> bootstrap.onReport(DaemonEventCodec.decode(payload)));
        }

        @Override
        public void onMemberAttached(int member) {
            mailbox.post(() -> {
                present.set(member);
                bootstrap.onAttached(member);
            });
        }

        @Override
        public void onMemberGone(int member, String reason) {
            mailbox.post(() -> present.clear(member));
        }

        @Override
        public void onCause(Cause cause) {}

        @Override
        public void askRanksToEnd(Signal signal) {}

        /** It starts its children and quits, as a real one is told to. */
        private final class Daemon implements TreeMember.Listener {
            private final int member;
            private final Consumer<String> onEnded;
            private final TreeMember tree;
            private final TreeMember.Channel line;

            Daemon(int member, Consumer<String> onEnded) {
                this.member = member;
                this.onEnded = onEnded;
                tree = new TreeMember(machines.get(member), machines.get(member));
                line = tree.open(ChannelIds.ORDERS, this);
            }

            @Override
            public void onMessage(byte[] payload) {
                if (OrderCodec.decode(payload) instanceof Order.StartDaemon start) {
                    startDaemon(
                            start.member(),
                            why -> line.sendToRoot(
                                    Lane.CONTROL,
                                    DaemonEventCodec.encode(new DaemonEvent.LaunchProcessEnded(start.member(), why))));
                } else {
                    quit.add(member);
                    // On this wire, unlike on TCP, the news of its leaving could overtake that of its last child.
                    tree.whenChildless(() -> clock.schedule(Duration.ofMillis(1), this::leave));
                }
            }

            /** Leaving makes it childless once more. */
            private void leave() {
                tree.whenChildless(() -> {});
                tree.leave();
            }

            @Override
            public void onRootLost(String reason) {
                onEnded.accept(reason);
            }
        }
    }
}
