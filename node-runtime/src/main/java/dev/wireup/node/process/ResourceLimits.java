package dev.wireup.node.process;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;

/**
 * What the kernel allows a process, and its children inherit.
 *
 * @param limits by {@code RLIMIT_} number
 * @param cpus its CPU set, ascending
 */
public record ResourceLimits(Map<Integer, Limit> limits, List<Integer> cpus, int nice) {
    public static final int CPU_SECONDS = 0;
    public static final int FILE_SIZE = 1;
    public static final int STACK = 3;
    public static final int CORE_FILES = 4;
    public static final int DESCRIPTORS = 7;

    /** Both are unsigned, so -1 is no limit. */
    public record Limit(long soft, long hard) {}

    public Limit limitOn(int resource) {
        return requireNonNull(limits.get(resource));
    }

    /** Whether a process with this allowance can give a child the other, as far as limits and priority go. */
    public boolean covers(ResourceLimits other) {
        for (Map.Entry<Integer, Limit> limit : other.limits.entrySet()) {
            long ours = limitOn(limit.getKey()).hard();
            if (Long.compareUnsigned(limit.getValue().hard(), ours) > 0) {
                return false;
            }
        }
        return nice <= other.nice;
    }
}
