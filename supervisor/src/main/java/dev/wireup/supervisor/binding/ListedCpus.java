package dev.wireup.supervisor.binding;

import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * The CPUs of a machine's first rank, of its second and so on, by the kernel's numbers. Further ranks start again.
 *
 * @param source the option or variable that listed them
 * @param withRest whether the CPUs that are not listed make one more set
 */
public record ListedCpus(String source, List<RangeSet> sets, boolean withRest) implements CpuChoice {
    @Override
    public List<BitSet> cpusOf(Topology topology, List<Integer> slots, RangeSet ranks) throws IOException {
        RangeSet allowed = RangeSet.of(topology.allowed());
        var all = new ArrayList<>(sets);
        RangeSet rest = withRest ? sets.stream().reduce(allowed, RangeSet::without) : RangeSet.EMPTY;
        if (!rest.isEmpty()) {
            all.add(rest);
        }
        var places = new ArrayList<BitSet>();
        for (int slot : slots) {
            RangeSet cpus = all.get(slot % all.size());
            if (!cpus.without(allowed).isEmpty()) {
                throw new IOException(source + " names " + cpus.describe("CPU") + ", but the job may use only "
                        + allowed.describe("CPU"));
            }
            places.add(cpus.toBits());
        }
        return places;
    }

    @Override
    public void writeTo(PayloadWriter out) {
        out.text("listed").text(source).list(sets, out::ranges).flag(withRest);
    }

    static ListedCpus read(PayloadReader in) {
        return new ListedCpus(in.text(), in.list(in::ranges), in.flag());
    }
}
