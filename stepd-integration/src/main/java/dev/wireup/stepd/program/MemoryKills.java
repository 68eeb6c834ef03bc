package dev.wireup.stepd.program;

import java.io.File;
import java.util.ArrayList;
import java.util.List;

/** Notices that the kernel has killed a process of this JVM's cgroup for lack of memory. */
public final class MemoryKills {
    private static final List<String> COUNTERS = findCounters();

    private final long atStart = count();

    /** Since this object was made. */
    public boolean haveHappened() {
        return count() > atStart;
    }

    private static long count() {
        long kills = 0;
        for (String file : COUNTERS) {
            kills += ProcFiles.numberAfter("\noom_kill ", ProcFiles.read(file));
        }
        return kills;
    }

    private static List<String> findCounters() {
        var files = new ArrayList<String>();
        for (String line : ProcFiles.read("/proc/self/cgroup").split("\n", -1)) {
            String[] fields = line.split(":", 3);
            if (fields.length == 3 && (fields[1].equals("memory") || fields[1].isEmpty())) {
                String file = "/sys/fs/cgroup/" + fields[1] + fields[2]
                        + (fields[1].isEmpty() ? "/memory.events" : "/memory.oom_control");
                if (new File(file).exists()) {
                    files.add(file);
                }
            }
        }
        return files;
    }
}
