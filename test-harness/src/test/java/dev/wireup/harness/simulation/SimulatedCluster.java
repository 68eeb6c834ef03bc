package dev.wireup.harness.simulation;

import static org.mockito.Mockito.mock;

import dev.wireup.agent.node.LocalRank;
import dev.wireup.agent.node.NodeCore;
import dev.wireup.agent.root.RootCore;
import dev.wireup.agent.step.Exit;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.agent.step.StepRules;
import dev.wireup.protocol.Reply;
import dev.wireup.protocol.Request;
import dev.wireup.tree.Shape;
import dev.wireup.tree.Timers;
import dev.wireup.tree.link.DirectNetwork;
import dev.wireup.tree.member.TreeMember;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.root.TreeSettings;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** The production cores with no I/O. Links deliver in order with seeded delays; time moves when all is quiet. */
final class SimulatedCluster implements Timers {
    private final Random random;
    private final List<Deque<Runnable>> queues = new ArrayList<>();
    private final TreeMap<Long, Runnable> alarms = new TreeMap<>();
    private final List<NodeCore> nodeOfRank = new ArrayList<>();
    private final List<LocalRank> ranks = new ArrayList<>();
    private final List<Deque<Runnable>> queueOfRank = new ArrayList<>();
    private final List<Failure> failures = new ArrayList<>();
    private long now;
    private long serial;

    /** Rank r is on node r modulo {@code nodes}, named "n" and its number. Nodes join in a random order. */
    SimulatedCluster(long seed, int nodes, int size) {
        random = new Random(seed);
        var step = new StepIdentity(0, "job", size);
        var root = new TreeRoot(new TreeSettings(Shape.FLAT, TreeSettings.DEFAULT_TIMEOUT, List.of()), this);
        new RootCore(step, new StepRules(Duration.ofMinutes(1), Duration.ZERO, false), root, this, new RootObserver());
        IntStream.range(0, size).forEach(rank -> ranks.add(new LocalRank(rank, 0)));
        var cores = new ArrayList<NodeCore>();
        for (int index = 0; index < nodes; index++) {
            int node = index;
            List<LocalRank> local =
                    ranks.stream().filter(rank -> rank.rank() % nodes == node).toList();
            var member = new TreeMember(new DirectNetwork(newQueue()::add, root::adopt), this);
            member.join("n" + node, Duration.ofSeconds(1));
            cores.add(new NodeCore(step, "n" + node, local, member, this, mock(NodeCore.Observer.class)));
        }
        settle();
        for (int rank = 0; rank < size; rank++) {
            nodeOfRank.add(cores.get(rank % nodes));
            queueOfRank.add(newQueue());
        }
    }

    void request(int rank, Request request, Consumer<Reply> answer) {
        queueOfRank.get(rank).add(() -> nodeOfRank.get(rank).onRequest(ranks.get(rank), request, answer));
    }

    void hangUp(int rank) {
        queueOfRank.get(rank).add(() -> nodeOfRank.get(rank).onHangUp(ranks.get(rank)));
    }

    void exit(int rank, int code) {
        queueOfRank.get(rank).add(() -> nodeOfRank.get(rank).onExit(ranks.get(rank), new Exit(code, 0)));
    }

    /** Delivers everything, and lets no time pass. */
    void settle() {
        while (true) {
            List<Deque<Runnable>> busy =
                    queues.stream().filter(queue -> !queue.isEmpty()).toList();
            if (busy.isEmpty()) {
                return;
            }
            busy.get(random.nextInt(busy.size())).remove().run();
        }
    }

    void runUntilQuiet() {
        for (settle(); alarms.firstKey() < Duration.ofSeconds(10).toNanos(); settle()) {
            now = alarms.firstKey();
            alarms.remove(now).run();
        }
    }

    List<String> failures() {
        return failures.stream()
                .map(failure -> failure.exitStatus() + ": " + failure.message())
                .toList();
    }

    @Override
    public Timer schedule(Duration delay, Runnable action) {
        long due = now + delay.toNanos() + ++serial;
        alarms.put(due, action);
        return () -> alarms.remove(due);
    }

    private Deque<Runnable> newQueue() {
        queues.add(new ArrayDeque<>());
        return queues.get(queues.size() - 1);
    }

    private final class RootObserver implements RootCore.Observer {
        @Override
        public void onFailed(Failure failure) {
            failures.add(failure);
        }

        @Override
        public void onEnded() {}
    }
}
