package dev.wireup.supervisor.binding;

import dev.wireup.supervisor.input.UserFiles;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** The CPUs and GPUs of each of one step's ranks on one machine. Ranks take the lowest slots that are free. */
public final class Binder {
    private final Binding binding;
    private final BitSet released = new BitSet();
    private final List<Integer> numbers;
    private final List<Integer> slots;
    private List<BitSet> places = List.of();
    private List<GpuAssigner.Share> gpus = List.of();

    /** A machine, and the binders of the steps that run on it already. */
    public record Site(Topology topology, UserFiles files, List<Binder> running) {}

    /** {@code environments} gives the variables that each rank would start with. */
    public Binder(Binding binding, Site site, RangeSet ranks, Supplier<List<Map<String, String>>> environments)
            throws IOException {
        this.binding = binding;
        var takenNumbers = new BitSet();
        var takenSlots = new BitSet();
        var takenGpus = new ArrayList<String>();
        for (Binder other : site.running()) {
            other.addTaken(takenNumbers, takenSlots, takenGpus);
        }
        numbers = lowestFree(takenNumbers, ranks.size());
        slots = lowestFree(takenSlots, ranks.size());
        if (binding.asksForNothing()) {
            return;
        }
        Topology topology = binding.scope().applyTo(site.topology(), site.files());
        requireMemory(topology);
        places = binding.cpus().cpusOf(topology, slots, ranks);
        if (binding.gpus().areDealt()) {
            gpus = new GpuAssigner(binding.gpus(), topology.hardware().gpus(), takenGpus)
                    .assign(environments.get(), places);
        }
        if (binding.cpus() == CpuChoice.Simple.NEAR_GPUS) {
            places = gpus.stream().map(share -> near(share, topology)).toList();
        } else if (places.isEmpty() && binding.scope().confines()) {
            places = slots.stream().map(slot -> topology.allowed()).toList();
        }
    }

    /** Counts the machine's ranks in order, and skips those of other steps. */
    public int numberOnMachine(int local) {
        return numbers.get(local);
    }

    /** The rank has exited, so a spawned one may have its place. */
    public void release(int local) {
        released.set(local);
    }

    /** Empty for a rank that stays unbound. */
    public List<Integer> cpusOf(int local) {
        return places.isEmpty() ? List.of() : places.get(local).stream().boxed().toList();
    }

    /** Tells the rank which GPUs are its own, if the job deals any. */
    public void addGpus(int local, Map<String, String> environment) {
        if (!gpus.isEmpty()) {
            gpus.get(local).applyTo(environment);
        }
    }

    /** Continues "rank N on HOST ...". */
    public String describe(int local) {
        return (places.isEmpty()
                        ? "is not bound"
                        : "is bound to CPU" + (places.get(local).cardinality() == 1 ? " " : "s ")
                                + RangeSet.of(places.get(local)))
                + (gpus.isEmpty() ? "" : gpus.get(local).describe())
                + binding.memory().describe();
    }

    /** A rank that was never to be bound leaves its slot to a child that is. */
    private void addTaken(BitSet takenNumbers, BitSet takenSlots, List<String> takenGpus) {
        for (int local = released.nextClearBit(0); local < numbers.size(); local = released.nextClearBit(local + 1)) {
            takenNumbers.set(numbers.get(local));
            if (binding.cpus() != CpuChoice.Simple.UNBOUND) {
                takenSlots.set(slots.get(local));
            }
            if (!gpus.isEmpty()) {
                takenGpus.addAll(gpus.get(local).names());
            }
        }
    }

    private static List<Integer> lowestFree(BitSet taken, int count) {
        var free = new ArrayList<Integer>();
        for (int number = taken.nextClearBit(0); free.size() < count; number = taken.nextClearBit(number + 1)) {
            free.add(number);
        }
        return free;
    }

    /** The kernel would drop a node that it lacks without a word. */
    private void requireMemory(Topology topology) throws IOException {
        RangeSet wanted = binding.memory().nodes();
        RangeSet present = wanted.isEmpty() ? wanted : topology.hardware().numaNodes();
        if (!wanted.without(present).isEmpty()) {
            throw new IOException("cannot bind memory to " + wanted.describe("NUMA node") + ": the machine has only "
                    + present.describe("NUMA node"));
        }
    }

    /** All that the job may use, if none of that is known to be near. */
    private static BitSet near(GpuAssigner.Share share, Topology topology) {
        BitSet cpus = Topology.union(
                share.devices().stream().map(GpuAssigner.Device::near).toList());
        cpus.and(topology.allowed());
        return cpus.isEmpty() ? topology.allowed() : cpus;
    }

    /** Whether a node reads this variable to learn which GPUs the job may use. */
    public static boolean reads(String variable) {
        for (Gpu.Vendor vendor : Gpu.Vendor.values()) {
            if (vendor.variables().contains(variable)) {
                return true;
            }
        }
        return false;
    }
}
