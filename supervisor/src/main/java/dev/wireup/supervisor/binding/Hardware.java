package dev.wireup.supervisor.binding;

import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.util.BitSet;
import java.util.List;

/** A description of one machine. CPUs and NUMA nodes go by the kernel's numbers. */
interface Hardware {
    int NO_PART = -1;

    /** The lowest CPU of the core, cache, NUMA domain or socket around this one, or {@link #NO_PART}. */
    int partOf(int cpu, Level level) throws IOException;

    /** The CPUs that a process may bind itself to, whatever it is bound to now. */
    BitSet cpus() throws IOException;

    RangeSet numaNodes() throws IOException;

    /** Those that this process may use, in the order of their PCI addresses. */
    List<Gpu> gpus() throws IOException;
}
