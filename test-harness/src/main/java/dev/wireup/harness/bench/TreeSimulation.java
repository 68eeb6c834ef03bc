package dev.wireup.harness.bench;

import dev.wireup.tree.Shape;
import java.util.List;
import java.util.Locale;

/** Prints what a fence costs at sizes that no test machine has, and where one shape overtakes another. */
public final class TreeSimulation {
    private static final int MOST_NODES = 16_384;
    private static final int MOST_AGENTS = 1024;

    /** About what a login and a JVM take on loopback, and how many the launcher or a daemon starts together. */
    private static final long LOGIN_MILLIS = 500;

    private static final int LOGINS_AT_ONCE = 8;

    private TreeSimulation() {}

    public static void main(String[] ignored) {
        System.out.printf(
                "SIMULATION of nodes with %d ranks, each with a value of %d bytes; %s%n%n",
                SimulatedFences.RANKS_PER_NODE, SimulatedFences.VALUE_BYTES, ModelWire.ASSUMPTIONS);
        printGrowth();
        printShapes();
    }

    private static void printGrowth() {
        String row = "%6s %-9s %-11s %5s %8s %12s %12s %13s%n";
        System.out.printf(row, "Nodes", "Shape", "Code", "Depth", "Messages", "Data bytes", "Into root", "Out of root");
        for (int nodes = 16; nodes <= MOST_NODES; nodes *= 4) {
            Shape shape = Shape.Crossover.DEFAULT.shapeFor(nodes);
            boolean agents = nodes <= MOST_AGENTS;
            ModelWire.Counts counts =
                    new SimulatedFences(nodes, shape, agents).fence(true).counts();
            System.out.printf(
                    row,
                    nodes,
                    nameOf(shape),
                    agents ? "with agents" : "tree alone",
                    counts.depth(),
                    counts.messages(),
                    counts.dataBytes(),
                    counts.rootBytesIn(),
                    counts.rootBytesOut());
        }
    }

    /** A start-up has one fence with data between two without. */
    private static void printShapes() {
        System.out.printf(
                "%nSimulated milliseconds to start the daemons over ssh (%d each) + for three fences%n", LOGIN_MILLIS);
        System.out.printf("%6s %18s %18s %18s  %s%n", "Nodes", "flat", "k-ary", "binomial", "Default");
        for (int nodes : new int[] {8, 16, 17, 64, 256, 1024, 4096, MOST_NODES}) {
            System.out.printf("%6d", nodes);
            for (Shape shape : List.of(Shape.FLAT, Shape.KARY, Shape.BINOMIAL)) {
                var cluster = new SimulatedFences(nodes, shape, false);
                double millis = cluster.fence(false).millis()
                        + cluster.fence(true).millis()
                        + cluster.fence(false).millis();
                System.out.printf(Locale.ROOT, " %7d + %8.1f", startMillis(shape, Shape.ROOT, nodes), millis);
            }
            System.out.println("  " + nameOf(Shape.Crossover.DEFAULT.shapeFor(nodes)));
        }
    }

    private static long startMillis(Shape shape, int parent, int nodes) {
        List<Integer> children = shape.childrenOf(parent, nodes);
        long last = 0;
        for (int index = 0; index < children.size(); index++) {
            long up = (index / LOGINS_AT_ONCE + 1) * LOGIN_MILLIS;
            last = Math.max(last, up + startMillis(shape, children.get(index), nodes));
        }
        return last;
    }

    private static String nameOf(Shape shape) {
        return shape.isFlat() ? "flat" : shape.equals(Shape.KARY) ? "k-ary" : "binomial";
    }
}
