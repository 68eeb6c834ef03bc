package dev.wireup.harness.simulation;

import dev.wireup.agent.node.LocalRank;
import dev.wireup.agent.node.NodeCore;
import dev.wireup.agent.node.PmixCollectives;
import dev.wireup.agent.node.RankProcesses;
import dev.wireup.agent.root.NameTable;
import dev.wireup.agent.root.RootCore;
import dev.wireup.agent.root.StepRegistry;
import dev.wireup.agent.step.Collective;
import dev.wireup.agent.step.Exit;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.LimitExceeded;
import dev.wireup.agent.step.SpawnContext;
import dev.wireup.agent.step.Stage;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.agent.step.StepRules;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import dev.wireup.tree.Frame;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Shape;
import dev.wireup.tree.member.TreeMember;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.root.TreeSettings;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** One step of the production cores on a wire that delays, reorders and repeats. Rank r is on node r mod nodes. */
final class SimulatedCluster {
    static final Duration NODE_TIMEOUT = Duration.ofSeconds(5);

    final Clock clock = new Clock();
    final List<Node> nodes = new ArrayList<>();
    final List<Failure> failures = new ArrayList<>();
    final List<Stage> stages = new ArrayList<>();
    boolean ended;
    private final Set<Integer> dying = new TreeSet<>();

    private final Random random;
    private final StepRules rules;
    private final List<LocalRank> ranks = new ArrayList<>();

    SimulatedCluster(Random random, int nodeCount, int size, Shape shape, StepRules rules) {
        this.random = random;
        this.rules = rules;
        List<Machine> machines = Machine.network(nodeCount + 1, clock, this::carry);
        var step = new StepIdentity(0, "job", size);
        // The launcher names its members beforehand, and other embedders number them as they come.
        List<String> names = random.nextBoolean()
                ? List.of()
                : IntStream.range(0, nodeCount).mapToObj(node -> "n" + node).toList();
        var root = new TreeRoot(new TreeSettings(shape, NODE_TIMEOUT, names), clock);
        machines.get(0).listen(root::adopt);
        var steps = new StepRegistry(new NameTable(), root, clock, Duration.ZERO);
        new RootCore(step, rules, SpawnContext.NONE, steps, root, clock, new RootObserver());
        IntStream.range(0, size).forEach(rank -> ranks.add(new LocalRank(rank, 0)));
        for (int index = 0; index < nodeCount; index++) {
            int node = index;
            nodes.add(new Node(
                    step,
                    "n" + node,
                    machines.get(node + 1),
                    ranks.stream()
                            .filter(rank -> rank.rank() % nodeCount == node)
                            .toList()));
        }
    }

    /** An embedder of the hooks: it kills its ranks when the step fails, and leaves with the last of them. */
    final class Node implements NodeCore.Observer {
        final String name;
        final Machine machine;
        final Set<Integer> running = new TreeSet<>();
        boolean done;
        private final TreeMember member;
        private final NodeCore core;
        private final PmixCollectives pmix;
        private final Map<Integer, Deque<Runnable>> unread = new TreeMap<>();
        private final List<Runnable> untilJoined = new ArrayList<>();
        private boolean joined;

        Node(StepIdentity step, String name, Machine machine, List<LocalRank> local) {
            this.name = name;
            this.machine = machine;
            local.forEach(rank -> running.add(rank.rank()));
            member = new TreeMember(machine, machine);
            core = new NodeCore(step, name, local, member, machine, this);
            pmix = new PmixCollectives(member, name, machine);
            pmix.add(core);
            machine.schedule(someDelay(), () -> member.join(name, NODE_TIMEOUT));
        }

        void whenJoined(Runnable action) {
            if (joined) {
                action.run();
            } else {
                untilJoined.add(action);
            }
        }

        @Override
        public void onJoined(boolean spawned) {
            joined = true;
            untilJoined.forEach(Runnable::run);
        }

        @Override
        public void onRejected(String reason) {
            onDismissed();
        }

        @Override
        public void onFailed(Failure failure) {
            List.copyOf(running).forEach(rank -> exit(rank, new Exit(0, 15)));
        }

        @Override
        public void onDismissed() {
            done = true;
            if (!rules.directModex()) {
                machine.schedule(someDelay(), member::leave);
            }
        }

        @Override
        public RankProcesses processes() {
            return new RankProcesses() {
                @Override
                public boolean isDying(LocalRank rank) {
                    return dying.contains(rank.rank());
                }
            };
        }

        /** What one rank does keeps its order, as on its socket. */
        private void from(int rank, Runnable event) {
            Deque<Runnable> socket = unread.computeIfAbsent(rank, unused -> new ArrayDeque<>());
            socket.add(event);
            whenJoined(() -> machine.schedule(Duration.ofNanos(random.nextInt(200_000)), () -> {
                if (running.contains(rank)) {
                    socket.remove().run();
                }
            }));
        }
    }

    Node nodeOf(int rank) {
        return nodes.get(rank % nodes.size());
    }

    void request(int rank, Request request, Consumer<Reply> answer) {
        nodeOf(rank).from(rank, () -> nodeOf(rank).core.onRequest(ranks.get(rank), request, answer));
    }

    void hangUp(int rank) {
        nodeOf(rank).from(rank, () -> nodeOf(rank).core.onHangUp(ranks.get(rank)));
    }

    void exit(int rank, Exit exit) {
        nodeOf(rank).from(rank, () -> {
            nodeOf(rank).running.remove(rank);
            nodeOf(rank).core.onExit(ranks.get(rank), exit);
        });
    }

    /** The process begins to die now, with no socket of ours to close. Its status comes so much later. */
    void kill(int rank, Exit exit, Duration teardown) {
        dying.add(rank);
        clock.schedule(teardown, () -> exit(rank, exit));
    }

    /** A node's fence of PMIx's. {@code done} is told whether it passed. */
    void pmixFence(int node, Duration timeout, Consumer<Boolean> done) {
        try {
            Collective world = Collective.of(Collective.Kind.PMIX_FENCE, Map.of(0, RangeSet.below(ranks.size())), "");
            nodes.get(node).pmix.enter(world, new byte[] {1}, timeout, all -> done.accept(all.isPresent()));
        } catch (LimitExceeded e) {
            throw new IllegalStateException(e);
        }
    }

    void runFor(Duration time) {
        clock.runUntil(() -> false, time);
    }

    List<String> verdicts() {
        return failures.stream()
                .map(failure -> failure.exitStatus() + ": " + failure.message())
                .toList();
    }

    /** Mostly a fraction of a millisecond, and now and then longer than a batch waits. */
    Duration someDelay() {
        return Duration.ofNanos(random.nextInt(random.nextInt(20) == 0 ? 70_000_000 : 500_000));
    }

    private void carry(Machine from, Machine to, Frame frame, Runnable deliver) {
        clock.schedule(someDelay(), deliver);
        if (random.nextInt(10) == 0) {
            clock.schedule(someDelay().multipliedBy(3), deliver);
        }
    }

    private final class RootObserver implements RootCore.Observer {
        @Override
        public void onFailed(Failure failure) {
            failures.add(failure);
        }

        @Override
        public void onStage(Stage stage) {
            stages.add(stage);
            ended = stage == Stage.ENDED;
        }
    }
}
