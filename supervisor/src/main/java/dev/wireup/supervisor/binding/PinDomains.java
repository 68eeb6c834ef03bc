package dev.wireup.supervisor.binding;

import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;

/**
 * Intel MPI's pinning: the machine is cut into domains, and each rank gets one.
 *
 * @param size the CPUs of a domain, {@link #SHARED_OUT} or {@link #BY_SHAPE}
 * @param layout which CPUs make up a domain of a given size
 * @param cell only the first CPU of each such part is used
 */
public record PinDomains(int size, Level shape, Order layout, Order order, Level cell) implements CpuChoice {
    /** As a size: the ranks divide the machine among them. */
    public static final int SHARED_OUT = 0;

    /** As a size: each part of the shape is a domain. */
    public static final int BY_SHAPE = -1;

    private static final List<Level> OUTSIDE_IN = List.of(Level.SOCKET, Level.NUMA, Level.CORE, Level.HWTHREAD);

    /** Which domains the ranks get, where there are more than enough. */
    public enum Order {
        /** Each socket and NUMA domain has its share of the ranks, side by side. */
        BUNCH,
        /** The first ones. */
        COMPACT,
        /** As {@link #BUNCH}, with gaps between the ranks of a socket. */
        SPREAD,
        /** As {@link #SPREAD}, with the sockets in turn. */
        SCATTER,
        /** By the kernel's numbers. */
        RANGE
    }

    @Override
    public List<BitSet> cpusOf(Topology machine, List<Integer> slots, RangeSet ranks) throws IOException {
        Topology topology = cellsOf(machine, cell);
        int count = slots.get(slots.size() - 1) + 1;
        List<BitSet> chosen = choose(topology, domains(topology, count), count, order);
        return slots.stream().map(slot -> chosen.get(slot % chosen.size())).toList();
    }

    static Topology cellsOf(Topology machine, Level cell) throws IOException {
        var firsts = new BitSet();
        machine.parts(cell).forEach(part -> firsts.set(part.nextSetBit(0)));
        return new Topology(machine.hardware(), firsts);
    }

    private List<BitSet> domains(Topology topology, int ranks) throws IOException {
        int cpus = topology.allowed().cardinality();
        if (size == BY_SHAPE) {
            return topology.requireParts(shape);
        } else if (size == SHARED_OUT && ranks > cpus) {
            return topology.parts(Level.CORE);
        } else if (layout != Order.COMPACT) {
            List<BitSet> members = choose(topology, topology.parts(Level.HWTHREAD), cpus, layout);
            return cut(members, size == SHARED_OUT ? cpus / ranks : Math.min(size, cpus));
        } else if (size == SHARED_OUT) {
            return shareOut(topology, topology.allowed(), ranks, fitsNuma(topology, ranks) ? 1 : 0);
        }
        var withinSockets = new ArrayList<BitSet>();
        for (BitSet socket : topology.parts(Level.SOCKET)) {
            withinSockets.addAll(cut(topology.parts(Level.HWTHREAD, socket), size));
        }
        List<BitSet> across = cut(topology.parts(Level.HWTHREAD), Math.min(size, cpus));
        return withinSockets.size() >= Math.min(ranks, across.size()) ? withinSockets : across;
    }

    /** Intel's launcher heeds NUMA domains only where each gets as many ranks as the others. */
    private static boolean fitsNuma(Topology topology, int ranks) throws IOException {
        return ranks % topology.parts(Level.NUMA).size() == 0;
    }

    /** What is left over is in no domain. */
    private static List<BitSet> cut(List<BitSet> cpus, int size) {
        var domains = new ArrayList<BitSet>();
        for (int first = 0; first + size <= cpus.size(); first += size) {
            domains.add(Topology.union(cpus.subList(first, first + size)));
        }
        return domains;
    }

    /** No domain holds a piece of a part and something outside it. There are at least as many CPUs as ranks. */
    private static List<BitSet> shareOut(Topology topology, BitSet cpus, int ranks, int depth) throws IOException {
        Level level = OUTSIDE_IN.get(depth);
        List<BitSet> parts = topology.parts(level, cpus);
        var domains = new ArrayList<BitSet>();
        if (ranks <= parts.size()) {
            for (int rank = 0, first = 0; rank < ranks; rank++) {
                int width = parts.size() / ranks + (rank < parts.size() % ranks ? 1 : 0);
                domains.add(Topology.union(parts.subList(first, first + width)));
                first += width;
            }
            return domains;
        }
        int[] shares = deal(ranks, parts.stream().mapToInt(BitSet::cardinality).toArray(), level == Level.CORE);
        for (int index = 0; index < parts.size(); index++) {
            domains.addAll(shareOut(topology, parts.get(index), shares[index], depth + 1));
        }
        return domains;
    }

    /** One to each in turn while it has room. The room suffices. */
    private static int[] deal(int ranks, int[] room, boolean backwards) {
        int[] shares = new int[room.length];
        for (int turn = 0, left = ranks; left > 0; turn++) {
            int index = backwards ? room.length - 1 - turn % room.length : turn % room.length;
            if (shares[index] < room[index]) {
                shares[index]++;
                left--;
            }
        }
        return shares;
    }

    private List<BitSet> choose(Topology topology, List<BitSet> domains, int ranks, Order order) throws IOException {
        if (order == Order.COMPACT) {
            return domains;
        } else if (order == Order.RANGE) {
            return domains.stream()
                    .sorted(Comparator.comparingInt(domain -> domain.nextSetBit(0)))
                    .toList();
        }
        boolean byNuma = size == BY_SHAPE || ranks >= domains.size() || fitsNuma(topology, ranks);
        return new Balancer(topology, order, byNuma).balance(domains, Math.min(ranks, domains.size()), 0);
    }

    /** Gives each part its share of the ranks, from the outside in. */
    private record Balancer(Topology topology, Order order, boolean byNuma) {
        List<BitSet> balance(List<BitSet> domains, int ranks, int depth) throws IOException {
            Level level = OUTSIDE_IN.get(depth);
            var chosen = new ArrayList<BitSet>();
            if (level == (order == Order.SCATTER && ranks == domains.size() ? Level.HWTHREAD : Level.CORE)) {
                for (int rank = 0; rank < ranks; rank++) {
                    chosen.add(domains.get(order == Order.BUNCH ? rank : rank * (domains.size() / ranks)));
                }
                return chosen;
            }
            var groups = new ArrayList<List<BitSet>>();
            for (BitSet part : topology.parts(level, Topology.union(domains))) {
                groups.add(domains.stream()
                        .filter(domain -> part.get(domain.nextSetBit(0)))
                        .toList());
            }
            if (level == Level.NUMA && ranks > 0 && ranks < domains.size() && (!byNuma || ranks % groups.size() != 0)) {
                return balance(domains, ranks, depth + 1);
            }
            int[] shares = deal(ranks, groups.stream().mapToInt(List::size).toArray(), false);
            for (int index = 0; index < groups.size(); index++) {
                groups.set(index, balance(groups.get(index), shares[index], depth + 1));
            }
            if (order != Order.SCATTER) {
                return groups.stream().flatMap(List::stream).toList();
            }
            for (int round = 0; chosen.size() < ranks; round++) {
                for (List<BitSet> group : groups) {
                    chosen.addAll(group.subList(Math.min(round, group.size()), Math.min(round + 1, group.size())));
                }
            }
            return chosen;
        }
    }

    @Override
    public void writeTo(PayloadWriter out) {
        out.text("domains")
                .number(size)
                .choice(shape)
                .choice(layout)
                .choice(order)
                .choice(cell);
    }

    static PinDomains read(PayloadReader in) {
        return new PinDomains(
                in.number(),
                in.choice(Level.values()),
                in.choice(Order.values()),
                in.choice(Order.values()),
                in.choice(Level.values()));
    }
}
