package dev.wireup.harness.bench;

import dev.wireup.tree.Shape;
import java.util.List;
import java.util.Locale;

/** Prints what a fence costs at sizes that no test machine has, and where one shape overtakes another. */
public final class TreeSimulation {
    private static final int MOST_NODES = 16_384;
    private static final int MOST_AGENTS = 1024;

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

    /** A start-up is one fence with data between two without. */
    private static void printShapes() {
        System.out.printf(
                "%nSimulated milliseconds of a start-up's three fences%n%6s %10s %10s %10s  %s%n",
                "Nodes", "flat", "k-ary", "binomial", "Default");
        for (int nodes : new int[] {4, 8, 12, 16, 20, 24, 32, 48, 64, 96, 128, 256, 1024, 4096}) {
            System.out.printf("%6d", nodes);
            for (Shape shape : List.of(Shape.FLAT, Shape.KARY, Shape.BINOMIAL)) {
                var cluster = new SimulatedFences(nodes, shape, false);
                double millis = cluster.fence(false).millis()
                        + cluster.fence(true).millis()
                        + cluster.fence(false).millis();
                System.out.printf(Locale.ROOT, " %10.2f", millis);
            }
            System.out.println("  " + nameOf(Shape.Crossover.DEFAULT.shapeFor(nodes)));
        }
    }

    private static String nameOf(Shape shape) {
        return shape.isFlat() ? "flat" : shape.equals(Shape.KARY) ? "k-ary" : "binomial";
    }
}
