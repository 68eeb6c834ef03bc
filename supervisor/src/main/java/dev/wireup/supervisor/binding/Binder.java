package dev.wireup.supervisor.binding;

import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * The CPUs of each of one step's ranks on this machine. A binding assigns places in a fixed order, and a place's
 * number in that order is its slot. Ranks take the lowest slots that are free.
 */
public final class Binder {
    private final List<Integer> free = new ArrayList<>();
    private final List<Integer> slots = new ArrayList<>();
    private final List<BitSet> places = new ArrayList<>();

    /** {@code taken} are the slots of the ranks that run on the machine already. */
    public Binder(Binding binding, Topology topology, BitSet taken, int ranks) throws IOException {
        for (Binding.Group assumed : binding.assumed()) {
            int count = topology.parts(assumed.level()).size();
            if (count != assumed.count()) {
                throw new IOException("its ranks were counted for "
                        + assumed.level().counted(assumed.count()) + ", as on mpiexec's machine, but it has " + count
                        + "; give the ranks per host with -ppn");
            }
        }
        for (int slot = taken.nextClearBit(0); free.size() < ranks; slot = taken.nextClearBit(slot + 1)) {
            free.add(slot);
        }
        slots.addAll(free);
        if (binding.rule().isPresent()) {
            for (CpuAssigner.Place place : new CpuAssigner(binding.rule().get(), topology).assign(free)) {
                slots.set(places.size(), place.slot());
                places.add(place.cpus());
            }
        } else if (!binding.listed().isEmpty()) {
            places.addAll(listed(binding.listed(), topology, slots));
        }
    }

    /** Counts the machine's ranks in order, and skips those of other steps. */
    public int numberOnMachine(int local) {
        return free.get(local);
    }

    public int slotOf(int local) {
        return slots.get(local);
    }

    /** Empty for a rank that stays unbound. */
    public List<Integer> cpusOf(int local) {
        return places.isEmpty() ? List.of() : places.get(local).stream().boxed().toList();
    }

    /** Continues "rank N on HOST ...". */
    public String describe(int local) {
        if (places.isEmpty()) {
            return "is not bound";
        }
        BitSet cpus = places.get(local);
        return "is bound to " + (cpus.cardinality() == 1 ? "CPU " : "CPUs ") + RangeSet.of(cpus);
    }

    private static List<BitSet> listed(List<RangeSet> listed, Topology topology, List<Integer> slots)
            throws IOException {
        BitSet allowed = topology.parts(Level.MACHINE).get(0);
        var places = new ArrayList<BitSet>();
        for (int slot : slots) {
            RangeSet cpus = listed.get(slot % listed.size());
            BitSet place = cpus.toBits();
            place.and(allowed);
            if (place.cardinality() < cpus.size()) {
                throw new IOException("-bind-to names " + cpus.describe("CPU") + ", but the job may use only "
                        + RangeSet.of(allowed).describe("CPU"));
            }
            places.add(place);
        }
        return places;
    }
}
