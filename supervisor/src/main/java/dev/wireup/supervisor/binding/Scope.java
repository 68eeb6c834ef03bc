package dev.wireup.supervisor.binding;

import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.util.BitSet;
import java.util.List;

/**
 * What of each machine a job may use, and who describes it.
 *
 * @param description a file of hwloc's, or empty for the kernel's word
 * @param beyondAffinity whether the CPUs that the launcher or the daemon is bound to are no limit
 * @param only the processors that may be used, counted from 0 in the order of the hardware; or none for all
 * @param excluded CPUs, by the kernel's numbers
 */
public record Scope(String description, boolean beyondAffinity, RangeSet only, Level processor, RangeSet excluded) {
    public static final Scope WHOLE = new Scope("", false, RangeSet.EMPTY, Level.CORE, RangeSet.EMPTY);

    /** Whether even a rank that is bound to no part must be kept within it. */
    boolean confines() {
        return !only.isEmpty() || !excluded.isEmpty();
    }

    public Topology applyTo(Topology machine, UserFiles files) throws IOException {
        Hardware hardware = description.isEmpty() ? machine.hardware() : HwlocXml.read(files, description);
        BitSet allowed = beyondAffinity ? (BitSet) hardware.cpus().clone() : machine.allowed();
        if (!description.isEmpty()) {
            allowed.and(hardware.cpus());
            if (allowed.isEmpty()) {
                throw new IOException(UsageException.quoted(description) + " describes no CPU that the job may use");
            }
        }
        if (!only.isEmpty()) {
            allowed = Topology.union(pick(new Topology(hardware, allowed).parts(processor), only, processor, ""));
        }
        if (!excluded.isEmpty()) {
            allowed.andNot(excluded.toBits());
            if (allowed.isEmpty()) {
                throw new IOException("without " + excluded.describe("CPU") + " the job has none left");
            }
        }
        return new Topology(hardware, allowed);
    }

    /** The parts with these numbers, which a user has given. {@code where} is empty, or such as " of a socket". */
    static List<BitSet> pick(List<BitSet> parts, RangeSet numbers, Level level, String where) throws IOException {
        if (numbers.highest() >= parts.size()) {
            throw new IOException("cannot bind to " + level.noun() + " " + numbers.highest() + where
                    + ": the job may use " + level.counted(parts.size()) + ", counted from 0");
        }
        return numbers.toBits().stream().mapToObj(parts::get).toList();
    }

    public void writeTo(PayloadWriter out) {
        out.text(description)
                .flag(beyondAffinity)
                .ranges(only)
                .choice(processor)
                .ranges(excluded);
    }

    public static Scope read(PayloadReader in) {
        return new Scope(in.text(), in.flag(), in.ranges(), in.choice(Level.values()), in.ranges());
    }
}
