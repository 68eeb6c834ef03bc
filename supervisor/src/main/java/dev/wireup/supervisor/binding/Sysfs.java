package dev.wireup.supervisor.binding;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.RangeSet;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;

/**
 * The machine as its kernel describes it. Each question reads only the files that it needs, which costs far less than
 * hwloc's discovery. Where a container hides the topology, each CPU is a core of the only socket.
 */
final class Sysfs implements Hardware {
    private static final int MAX_NUMA_DOMAINS = 1024;
    private static final String SYSTEM = "sys/devices/system/";
    private static final String PCI = "sys/bus/pci/devices/";

    private final Path root;
    private final List<RangeSet> domains = new ArrayList<>();

    Sysfs(Path root) {
        this.root = root;
    }

    @Override
    public int partOf(int cpu, Level level) throws IOException {
        String folder = SYSTEM + "cpu/cpu" + cpu;
        return switch (level) {
            case CPU, HWTHREAD -> cpu;
            case CORE -> lowestIn(folder + "/topology/thread_siblings_list", cpu);
            case L1CACHE -> cacheOf(folder, "1");
            case L2CACHE -> cacheOf(folder, "2");
            case L3CACHE -> cacheOf(folder, "3");
            case NUMA -> domainOf(cpu);
            case SOCKET -> lowestIn(folder + "/topology/core_siblings_list", 0);
            case MACHINE -> 0;
        };
    }

    @Override
    public BitSet cpus() throws IOException {
        String group = read("proc/self/cpuset").orElse("/");
        for (String file : List.of(
                "sys/fs/cgroup" + group + "/cpuset.cpus.effective",
                "sys/fs/cgroup/cpuset" + group + "/cpuset.effective_cpus")) {
            if (!list(file).isEmpty()) {
                return list(file).toBits();
            }
        }
        return list(SYSTEM + "cpu/online").toBits();
    }

    @Override
    public RangeSet numaNodes() throws IOException {
        RangeSet online = list(SYSTEM + "node/online");
        return online.isEmpty() ? RangeSet.only(0) : online;
    }

    @Override
    public List<Gpu> gpus() throws IOException {
        var gpus = new ArrayList<Gpu>();
        for (String address : namesIn(PCI)) {
            Optional<Gpu.Vendor> vendor = Gpu.Vendor.of(hex(PCI + address + "/class"), hex(PCI + address + "/vendor"));
            if (vendor.isPresent()) {
                String facts = read("proc/driver/nvidia/gpus/" + address + "/information")
                        .orElse("");
                if (mayOpen(deviceOf(address, facts))) {
                    BitSet near = list(PCI + address + "/local_cpulist").toBits();
                    gpus.add(new Gpu(vendor.get(), near, fact(facts, "GPU UUID:")));
                }
            }
        }
        return gpus;
    }

    /** Empty if no driver names one. */
    private String deviceOf(String address, String nvidiasFacts) {
        String minor = fact(nvidiasFacts, "Device Minor:");
        if (!minor.isEmpty()) {
            return "dev/nvidia" + minor;
        }
        return namesIn(PCI + address + "/drm").stream()
                .filter(name -> name.startsWith("renderD"))
                .map(name -> "dev/dri/" + name)
                .findFirst()
                .orElse("");
    }

    /** A container or a cgroup withholds a GPU by its device file, and the vendor's library then does not count it. */
    private boolean mayOpen(String device) {
        try {
            if (!device.isEmpty()) {
                new FileInputStream(root.resolve(device).toFile()).close();
            }
            return true;
        } catch (IOException withheld) {
            return false;
        }
    }

    private static String fact(String facts, String label) {
        return facts.lines()
                .filter(line -> line.startsWith(label))
                .map(line -> line.substring(label.length()).strip())
                .findFirst()
                .orElse("");
    }

    private int domainOf(int cpu) throws IOException {
        if (domains.isEmpty()) {
            RangeSet online = numaNodes();
            for (int node = online.lowest(); node >= 0 && node < MAX_NUMA_DOMAINS; node = online.after(node)) {
                domains.add(list(SYSTEM + "node/node" + node + "/cpulist"));
            }
        }
        for (RangeSet domain : domains) {
            if (domain.contains(cpu)) {
                return domain.lowest();
            }
        }
        return 0;
    }

    private int cacheOf(String cpu, String depth) throws IOException {
        for (int index = 0; ; index++) {
            String folder = cpu + "/cache/index" + index + "/";
            Optional<String> found = read(folder + "level");
            if (found.isEmpty()) {
                return NO_PART;
            } else if (found.get().equals(depth)
                    && !read(folder + "type").orElse("").equals("Instruction")) {
                return lowestIn(folder + "shared_cpu_list", NO_PART);
            }
        }
    }

    private List<String> namesIn(String folder) {
        File[] files = root.resolve(folder).toFile().listFiles();
        return files == null
                ? List.of()
                : Arrays.stream(files).map(File::getName).sorted().toList();
    }

    /** The first four digits after {@code 0x}. */
    private String hex(String file) throws IOException {
        String text = read(file).orElse("");
        return text.length() < 6 ? "" : text.substring(2, 6);
    }

    private int lowestIn(String file, int otherwise) throws IOException {
        int lowest = list(file).lowest();
        return lowest < 0 ? otherwise : lowest;
    }

    private RangeSet list(String file) throws IOException {
        try {
            return RangeSet.parse(read(file).orElse(""));
        } catch (MalformedFrame e) {
            throw new IOException(root.resolve(file) + " is not a list of numbers", e);
        }
    }

    private Optional<String> read(String file) throws IOException {
        Path path = root.resolve(file);
        return Files.isReadable(path)
                ? Optional.of(Files.readString(path, ISO_8859_1).strip())
                : Optional.empty();
    }
}
