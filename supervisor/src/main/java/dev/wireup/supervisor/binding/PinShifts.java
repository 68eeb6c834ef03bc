package dev.wireup.supervisor.binding;

import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;

/**
 * Intel MPI's list of one CPU for each rank. The CPUs are taken in grains of neighbours, each grain so far after the
 * one before, and the list is rotated before and after that.
 *
 * @param cell only the first CPU of each such part is used
 */
public record PinShifts(Level cell, Amount grain, Amount shift, Amount before, Amount after) implements CpuChoice {
    /**
     * A number, or the size of a part.
     *
     * @param level {@link Level#CPU} for a plain number; otherwise the number divides such a part
     */
    public record Amount(Level level, int number) {
        /** In units of so many CPUs. */
        private int in(Topology topology, int unit) throws IOException {
            if (level == Level.CPU) {
                return number;
            }
            return Math.max(1, topology.requireParts(level).get(0).cardinality() / number / unit);
        }

        private static Amount read(PayloadReader in) {
            return new Amount(in.choice(Level.values()), in.number());
        }
    }

    @Override
    public List<BitSet> cpusOf(Topology machine, List<Integer> slots, RangeSet ranks) throws IOException {
        Topology topology = PinDomains.cellsOf(machine, cell);
        var cpus = new ArrayList<>(topology.parts(Level.HWTHREAD));
        int width = grain.in(topology, 1);
        int stride = shift.in(topology, width);
        Collections.rotate(cpus, -before.in(topology, width) * width);
        var list = new ArrayList<BitSet>();
        for (int start = 0; start < stride; start++) {
            for (int first = start * width; first < cpus.size(); first += stride * width) {
                list.addAll(cpus.subList(first, Math.min(cpus.size(), first + width)));
            }
        }
        Collections.rotate(list, -after.in(topology, width) * width);
        return slots.stream().map(slot -> list.get(slot % list.size())).toList();
    }

    @Override
    public void writeTo(PayloadWriter out) {
        out.text("shifts").choice(cell);
        List.of(grain, shift, before, after)
                .forEach(amount -> out.choice(amount.level()).number(amount.number()));
    }

    static PinShifts read(PayloadReader in) {
        return new PinShifts(
                in.choice(Level.values()), Amount.read(in), Amount.read(in), Amount.read(in), Amount.read(in));
    }
}
