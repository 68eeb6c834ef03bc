package dev.wireup.supervisor.binding;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;

/** A machine's parts, as far as they lie in a CPU set. Sysfs is read only when a question needs it. One thread only. */
public final class Topology {
    private static final int MAX_NUMA_DOMAINS = 1024;

    private final Path system;
    private final List<Integer> allowed;
    private final List<Cpu> cpus = new ArrayList<>();

    /** Each part goes by the lowest number of its CPUs. */
    private record Cpu(int number, int core, int numa, int socket) {}

    /** {@code system} is laid out like {@code /sys/devices/system}. */
    public Topology(Path system, List<Integer> allowed) {
        this.system = system;
        this.allowed = allowed;
    }

    public static Topology ofThisMachine(List<Integer> allowed) {
        return new Topology(Path.of("/sys/devices/system"), allowed);
    }

    /** The CPUs of each part, neighbours together. Empty for a cache that the kernel does not describe. */
    public List<BitSet> parts(Level level) throws IOException {
        var parts = new LinkedHashMap<Integer, BitSet>();
        for (Cpu cpu : cpus()) {
            int part = switch (level) {
                case CPU, HWTHREAD -> cpu.number();
                case CORE -> cpu.core();
                case L1CACHE, L2CACHE, L3CACHE -> cacheOf(cpu.number(), level);
                case NUMA -> cpu.numa();
                case SOCKET -> cpu.socket();
                case MACHINE -> 0;
            };
            if (part < 0) {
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

    /** Where a container hides the topology, each CPU is a core of the only socket. */
    private List<Cpu> cpus() throws IOException {
        if (allowed.isEmpty()) {
            throw new IOException("the kernel does not say which CPUs are allowed");
        } else if (cpus.isEmpty()) {
            List<RangeSet> domains = numaDomains();
            var found = new ArrayList<Cpu>();
            for (int number : allowed) {
                String folder = "cpu/cpu" + number + "/topology/";
                found.add(new Cpu(
                        number,
                        lowestIn(folder + "thread_siblings_list", number),
                        domainOf(number, domains),
                        lowestIn(folder + "core_siblings_list", 0)));
            }
            found.sort(Comparator.comparingInt(Cpu::socket)
                    .thenComparingInt(Cpu::numa)
                    .thenComparingInt(Cpu::core)
                    .thenComparingInt(Cpu::number));
            cpus.addAll(found);
        }
        return cpus;
    }

    private List<RangeSet> numaDomains() throws IOException {
        var domains = new ArrayList<RangeSet>();
        RangeSet online = list("node/online");
        for (int node = online.lowest(); node >= 0 && node < MAX_NUMA_DOMAINS; node = online.after(node)) {
            domains.add(list("node/node" + node + "/cpulist"));
        }
        return domains;
    }

    private static int domainOf(int cpu, List<RangeSet> domains) {
        for (RangeSet domain : domains) {
            if (domain.contains(cpu)) {
                return domain.lowest();
            }
        }
        return 0;
    }

    private int cacheOf(int cpu, Level level) throws IOException {
        String depth = level == Level.L1CACHE ? "1" : level == Level.L2CACHE ? "2" : "3";
        for (int index = 0; ; index++) {
            String folder = "cpu/cpu" + cpu + "/cache/index" + index + "/";
            Optional<String> found = read(folder + "level");
            if (found.isEmpty()) {
                return -1;
            } else if (found.get().equals(depth)
                    && !read(folder + "type").orElse("").equals("Instruction")) {
                return lowestIn(folder + "shared_cpu_list", -1);
            }
        }
    }

    private int lowestIn(String file, int otherwise) throws IOException {
        int lowest = list(file).lowest();
        return lowest < 0 ? otherwise : lowest;
    }

    private RangeSet list(String file) throws IOException {
        try {
            return RangeSet.parse(read(file).orElse(""));
        } catch (MalformedFrame e) {
            throw new IOException(system.resolve(file) + " is not a list of numbers", e);
        }
    }

    private Optional<String> read(String file) throws IOException {
        Path path = system.resolve(file);
        return Files.isReadable(path)
                ? Optional.of(Files.readString(path, ISO_8859_1).strip())
                : Optional.empty();
    }
}
