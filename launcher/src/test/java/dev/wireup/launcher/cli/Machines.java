package dev.wireup.launcher.cli;

import dev.wireup.supervisor.binding.Topology;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Made-up machines of two sockets, each with two NUMA domains of two cores, as sysfs shows them. */
final class Machines {
    private Machines() {}

    /** CPU N is core N. */
    static void plain(Path folder) throws IOException {
        write(folder, 8, cpu -> cpu);
    }

    /** CPUs N and N + 8 are the threads of core N, as Intel numbers them. */
    static void threaded(Path folder) throws IOException {
        write(folder, 16, cpu -> cpu % 8);
    }

    /** The even CPUs are on one socket, and the odd ones on the other. */
    static void interleaved(Path folder) throws IOException {
        write(folder, 8, cpu -> cpu % 2 * 4 + cpu / 2);
    }

    static Topology within(Path root, String cpus) {
        return new Topology(root, RangeSet.parse(cpus).toBits().stream().boxed().toList());
    }

    private static void write(Path root, int cpus, IntUnaryOperator coreOf) throws IOException {
        Path system = root.resolve("sys/devices/system");
        for (int cpu = 0; cpu < cpus; cpu++) {
            int core = coreOf.applyAsInt(cpu);
            Path folder = system.resolve("cpu/cpu" + cpu);
            put(folder.resolve("topology/thread_siblings_list"), around(core, 1, cpus, coreOf));
            put(folder.resolve("topology/core_siblings_list"), around(core, 4, cpus, coreOf));
            put(system.resolve("node/node" + core / 2 + "/cpulist"), around(core, 2, cpus, coreOf));
            put(folder.resolve("cache/index0/level"), "1");
            put(folder.resolve("cache/index0/shared_cpu_list"), around(core, 1, cpus, coreOf));
            put(folder.resolve("cache/index1/level"), "3");
            put(folder.resolve("cache/index1/shared_cpu_list"), around(core, 4, cpus, coreOf));
        }
        // The last domain is memory without a CPU.
        put(system.resolve("node/node4/cpulist"), "");
        put(system.resolve("node/online"), "0-4");
        put(system.resolve("cpu/online"), "0-" + (cpus - 1));
    }

    private static String around(int core, int cores, int cpus, IntUnaryOperator coreOf) {
        List<Integer> near = IntStream.range(0, cpus)
                .filter(cpu -> coreOf.applyAsInt(cpu) / cores == core / cores)
                .boxed()
                .toList();
        return RangeSet.of(near).toString();
    }

    static void put(Path file, String line) throws IOException {
        Files.createDirectories(file.getParent());
        Files.writeString(file, line + "\n");
    }
}
