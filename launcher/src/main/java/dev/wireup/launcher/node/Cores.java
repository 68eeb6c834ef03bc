package dev.wireup.launcher.node;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;

/** The cores that the caller may use, each as its hardware threads within the caller's CPU set. */
final class Cores {
    private static final String ALLOWED = "Cpus_allowed_list:";

    private Cores() {}

    static List<List<Integer>> usable() throws IOException {
        for (String line : Files.readAllLines(Path.of("/proc/self/status"), ISO_8859_1)) {
            if (line.startsWith(ALLOWED)) {
                return within(line.substring(ALLOWED.length()), Path.of("/sys/devices/system/cpu"));
            }
        }
        throw new IOException("cannot bind: the kernel does not say which CPUs are allowed");
    }

    static List<List<Integer>> within(String allowedList, Path cpuFolder) throws IOException {
        var cores = new LinkedHashMap<String, List<Integer>>();
        for (String range : allowedList.strip().split(",", -1)) {
            String[] ends = range.split("-", 2);
            for (int cpu = Integer.parseInt(ends[0]); cpu <= Integer.parseInt(ends[ends.length - 1]); cpu++) {
                Path siblings = cpuFolder.resolve("cpu" + cpu + "/topology/thread_siblings_list");
                // Some containers hide the topology.
                String core = Files.exists(siblings) ? Files.readString(siblings) : "cpu" + cpu;
                cores.computeIfAbsent(core, key -> new ArrayList<>()).add(cpu);
            }
        }
        return List.copyOf(cores.values());
    }
}
