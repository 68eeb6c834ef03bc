package dev.wireup.supervisor.binding;

import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A machine's parts, as far as they lie in a CPU set. Nothing is read until a question needs it. One thread only. */
public final class Topology {
    private final Hardware hardware;
    private final BitSet allowed;
    private final List<Cpu> cpus = new ArrayList<>();
    private final Map<Level, List<BitSet>> known = new EnumMap<>(Level.class);

    /** Each part goes by the lowest number of its CPUs. */
    private record Cpu(int number, int core, int numa, int socket) {}

    /** {@code root} holds {@code sys}, {@code proc} and {@code dev}. */
    public Topology(Path root, List<Integer> allowed) {
        this(new Sysfs(root), RangeSet.of(allowed).toBits());
    }

    Topology(Hardware hardware, BitSet allowed) {
        this.hardware = hardware;
        this.allowed = allowed;
    }

    public static Topology ofThisMachine(List<Integer> allowed) {
        return new Topology(Path.of("/"), allowed);
    }

    /** The CPUs of each part, neighbours together. Empty for a cache that is not described. Do not change them. */
    public List<BitSet> parts(Level level) throws IOException {
        List<BitSet> parts = known.get(level);
        if (parts == null) {
            parts = find(level);
            known.put(level, parts);
        }
        return parts;
    }

    /** The same, for a binding that cannot do without such parts. */
    List<BitSet> requireParts(Level level) throws IOException {
        if (parts(level).isEmpty()) {
            throw new IOException("cannot bind: the kernel describes no " + level.noun());
        }
        return parts(level);
    }

    /** The parts, cut to these CPUs. */
    List<BitSet> parts(Level level, BitSet within) throws IOException {
        var parts = new ArrayList<BitSet>();
        for (BitSet part : parts(level)) {
            if (part.intersects(within)) {
                var cut = (BitSet) part.clone();
                cut.and(within);
                parts.add(cut);
            }
        }
        return parts;
    }

    Hardware hardware() {
        return hardware;
    }

    /** A copy. */
    BitSet allowed() {
        return (BitSet) allowed.clone();
    }

    static BitSet union(List<BitSet> sets) {
        var all = new BitSet();
        sets.forEach(all::or);
        return all;
    }

    private List<BitSet> find(Level level) throws IOException {
        var parts = new LinkedHashMap<Integer, BitSet>();
        for (Cpu cpu : cpus()) {
            int part = switch (level) {
                case CORE -> cpu.core();
                case NUMA -> cpu.numa();
                case SOCKET -> cpu.socket();
                default -> hardware.partOf(cpu.number(), level);
            };
            if (part == Hardware.NO_PART) {
                return List.of();
            }
            parts.computeIfAbsent(part, key -> new BitSet()).set(cpu.number());
        }
        var ordered = new ArrayList<>(parts.values());
        if (level == Level.CPU) {
            ordered.sort(Comparator.comparingInt(BitSet::length));
        }
        return ordered;
    }

    private List<Cpu> cpus() throws IOException {
        if (allowed.isEmpty()) {
            throw new IOException("the kernel does not say which CPUs are allowed");
        } else if (cpus.isEmpty()) {
            var found = new ArrayList<Cpu>();
            for (int cpu = allowed.nextSetBit(0); cpu >= 0; cpu = allowed.nextSetBit(cpu + 1)) {
                found.add(new Cpu(
                        cpu,
                        hardware.partOf(cpu, Level.CORE),
                        hardware.partOf(cpu, Level.NUMA),
                        hardware.partOf(cpu, Level.SOCKET)));
            }
            found.sort(Comparator.comparingInt(Cpu::socket)
                    .thenComparingInt(Cpu::numa)
                    .thenComparingInt(Cpu::core)
                    .thenComparingInt(Cpu::number));
            cpus.addAll(found);
        }
        return cpus;
    }
}
