package dev.wireup.supervisor.binding;

import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;

/** Follows a rule on one machine: maps ranks to domains, binds each within its domain, and then numbers them. */
final class CpuAssigner {
    private final Binding.Rule rule;
    private final Topology topology;
    private final List<Domain> domains = new ArrayList<>();
    private int next;
    private boolean overloaded;

    /** One rank's CPUs. {@code cpu} is where it stands, which tells ranks apart that share a wide target. */
    private record Place(BitSet cpus, int cpu) {}

    CpuAssigner(Binding.Rule rule, Topology topology) {
        this.rule = rule;
        this.topology = topology;
    }

    /** The places of these ascending slots, in the order of the ranks; or none if they stay unbound. Call it once. */
    List<BitSet> assign(List<Integer> slots) throws IOException {
        for (Level level : List.of(rule.domain().level(), rule.target().level(), rule.turns())) {
            if (rule.optional() && topology.parts(level).isEmpty()) {
                return List.of();
            }
            topology.requireParts(level);
        }
        findDomains();
        var places = new ArrayList<Place>();
        int count = slots.get(slots.size() - 1) + 1;
        for (int index = 0; index < count; index++) {
            Domain domain =
                    rule.perDomain() > 0 ? domains.get(index / rule.perDomain() % domains.size()) : nextInTurn();
            overloaded |= domain.isFull();
            places.add(domain.take());
        }
        if (overloaded && rule.overload() == Binding.Overload.REFUSE) {
            throw new IOException(shortage(count));
        } else if (overloaded && rule.overload() == Binding.Overload.UNBIND) {
            return List.of();
        }
        return ordered(slots.stream().map(places::get).toList()).stream()
                .map(Place::cpus)
                .toList();
    }

    private void findDomains() throws IOException {
        List<BitSet> parts = topology.parts(rule.domain().level());
        List<BitSet> targets = topology.parts(rule.target().level());
        List<BitSet> processors = topology.parts(rule.processor());
        int size = rule.domain().count();
        for (int first = 0; first < parts.size(); first += size) {
            var cpus = new BitSet();
            parts.subList(first, Math.min(parts.size(), first + size)).forEach(cpus::or);
            domains.add(new Domain(touching(targets, cpus), touching(processors, cpus)));
        }
    }

    /** A CPU set may leave the domains uneven, so one that is full waits until all are. */
    private Domain nextInTurn() {
        for (int tried = 0; tried < domains.size(); tried++) {
            Domain domain = domains.get(next++ % domains.size());
            if (!domain.isFull()) {
                return domain;
            }
        }
        overloaded = true;
        next = 0;
        domains.forEach(Domain::empty);
        for (Domain domain : domains) {
            next++;
            if (!domain.isFull()) {
                return domain;
            }
        }
        return domains.get(0);
    }

    private List<Place> ordered(List<Place> places) throws IOException {
        if (rule.order() == Binding.Order.AS_PLACED) {
            return places;
        }
        int[] position = indexByCpu(Level.HWTHREAD);
        var filled = new ArrayList<>(places);
        filled.sort(Comparator.comparingInt(place -> position[place.cpu()]));
        if (rule.order() == Binding.Order.FILL) {
            return filled;
        }
        int[] partOf = indexByCpu(rule.turns());
        int[] taken = new int[partOf.length];
        var rounds = new ArrayList<List<Place>>();
        for (Place place : filled) {
            int round = taken[partOf[place.cpu()]]++;
            if (round == rounds.size()) {
                rounds.add(new ArrayList<>());
            }
            rounds.get(round).add(place);
        }
        return rounds.stream().flatMap(List::stream).toList();
    }

    private int[] indexByCpu(Level level) throws IOException {
        int[] indices = new int[topology.parts(Level.MACHINE).get(0).length()];
        int index = 0;
        for (BitSet part : topology.parts(level)) {
            for (int cpu = part.nextSetBit(0); cpu >= 0; cpu = part.nextSetBit(cpu + 1)) {
                indices[cpu] = index;
            }
            index++;
        }
        return indices;
    }

    private String shortage(int ranks) throws IOException {
        Level processor = rule.processor();
        Level domain = rule.domain().level();
        return "cannot bind " + ranks + (ranks == 1 ? " rank to " : " ranks to ") + processor.counted(width())
                + " each: the job may use "
                + processor.counted(topology.parts(processor).size())
                + (domain.isProcessor() ? "" : " in " + domain.counted(domains.size()))
                + "; --bind-to " + processor.noun() + ":overload-allowed lets ranks share them";
    }

    /** How many processors a rank uses up. */
    private int width() {
        return rule.target().level().isProcessor() ? rule.target().count() : 1;
    }

    private static List<BitSet> touching(List<BitSet> parts, BitSet cpus) {
        return parts.stream().filter(cpus::intersects).toList();
    }

    /** The targets and processors of one domain, and how many ranks have taken some. */
    private final class Domain {
        private final List<BitSet> targets;
        private final List<BitSet> processors;
        private int ranks;

        Domain(List<BitSet> targets, List<BitSet> processors) {
            this.targets = targets;
            this.processors = processors;
        }

        boolean isFull() {
            return ranks >= processors.size() / width();
        }

        void empty() {
            ranks = 0;
        }

        Place take() {
            int count = Math.min(rule.target().count(), targets.size());
            var cpus = new BitSet();
            for (int index = 0; index < count; index++) {
                cpus.or(targets.get((ranks * count + index) % targets.size()));
            }
            List<BitSet> within = touching(processors, cpus);
            int sharers = ranks++ * count / targets.size();
            return new Place(cpus, within.get(sharers % within.size()).nextSetBit(0));
        }
    }
}
