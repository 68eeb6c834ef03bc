package dev.wireup.harness.simulation;

import dev.wireup.agent.step.Exit;
import dev.wireup.agent.step.StepRules;
import dev.wireup.tree.Shape;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** One run of a job, with its shape, its fault and its order of events all drawn from a seed. */
final class Ordering {
    private static final List<Shape> SHAPES =
            List.of(Shape.FLAT, new Shape(1), new Shape(2), new Shape(3), Shape.BINOMIAL);
    private static final Duration FENCE_TIMEOUT = Duration.ofSeconds(40);

    enum Fault {
        NONE,
        NODE_CRASHES,
        NODE_FREEZES,
        NODE_IS_CUT_OFF,
        RANK_FAILS,
        RANK_DESERTS,
        RANK_STALLS
    }

    final SimulatedCluster cluster;
    final Fault fault;
    final int culprit;
    final List<SimulatedRank> ranks = new ArrayList<>();
    final boolean directModex;
    final boolean hasEnded;

    /** Whether the fault came while its rank, or a rank of its node, was running. */
    boolean struck;

    Ordering(long seed) {
        // Random's first values for neighbouring seeds are alike.
        var random = new Random(new SplittableRandom(seed).nextLong());
        int nodes = 1 + random.nextInt(9);
        int size = nodes + 1 + random.nextInt(nodes + 1);
        fault = Fault.values()[random.nextInt(Fault.values().length)];
        culprit = random.nextInt(size);
        directModex = random.nextInt(3) == 0;
        var rules = new StepRules(Duration.ofMinutes(5), FENCE_TIMEOUT, directModex);
        cluster = new SimulatedCluster(random, nodes, size, SHAPES.get(random.nextInt(SHAPES.size())), rules);
        if (random.nextInt(8) == 0) {
            cluster.nodes.get(random.nextInt(nodes)).machine.blockPeers();
        }
        // The others end early, and their nodes leave the tree under the feet of these.
        List<Integer> stayers = IntStream.range(0, size)
                .filter(rank -> random.nextInt(3) == 0)
                .boxed()
                .toList();
        IntStream.range(0, size).forEach(rank -> ranks.add(new SimulatedRank(cluster, rank, size, stayers)));
        plant(random);
        ranks.forEach(SimulatedRank::start);
        hasEnded = cluster.clock.runUntil(this::isOver, FENCE_TIMEOUT.multipliedBy(3));
        // Late frames and timers must change nothing.
        cluster.runFor(Duration.ofSeconds(1));
    }

    private void plant(Random random) {
        Machine machine = cluster.nodeOf(culprit).machine;
        switch (fault) {
            case NODE_CRASHES -> strikeNode(random, machine::crash);
            case NODE_FREEZES -> strikeNode(random, machine::freeze);
            case NODE_IS_CUT_OFF -> strikeNode(random, machine::cutOff);
            case RANK_FAILS -> strikeRank(random, () -> cluster.exit(culprit, new Exit(3, 0)));
            case RANK_DESERTS -> strikeRank(random, ranks.get(culprit)::finish);
            case RANK_STALLS -> strikeRank(random, () -> {});
            case NONE -> {}
        }
    }

    private void strikeNode(Random random, Runnable blow) {
        SimulatedCluster.Node node = cluster.nodeOf(culprit);
        Duration delay = Duration.ofNanos(random.nextInt(1 << (20 + random.nextInt(11))));
        node.whenJoined(() -> cluster.clock.schedule(delay, () -> {
            struck = !node.running.isEmpty();
            blow.run();
        }));
    }

    private void strikeRank(Random random, Runnable instead) {
        struck = true;
        ranks.get(culprit).replaceRound(random.nextInt(SimulatedRank.WORLD_ROUNDS), instead);
    }

    private boolean isOver() {
        return cluster.ended && cluster.nodes.stream().allMatch(node -> node.done || !node.machine.isRunning());
    }
}
