package dev.wireup.launcher.cli;

import dev.wireup.supervisor.binding.Binding;
import dev.wireup.supervisor.binding.Level;
import dev.wireup.supervisor.binding.Topology;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/**
 * How many ranks a host takes, and which. Ranks are placed before any daemon runs, so sockets and cores are counted on
 * this machine, and each node later checks that it has as many.
 */
final class Layout {
    private final Policies policies;
    private final Counts counts;
    private final Topology topology;
    private final Set<Binding.Group> assumed = new LinkedHashSet<>();

    /** What the user has said about more ranks than slots. */
    enum Oversubscription {
        UNSPECIFIED,
        ALLOWED,
        REFUSED
    }

    /** Where a list of hosts came from, which decides what the other launchers do with its counts. */
    enum HostSource {
        /** Open MPI counts no processors on the hosts of {@code -host}. */
        TYPED,
        /** A hostfile, or this machine for want of any. */
        LISTED,
        /** A machinefile or an allocation, which Intel MPI follows as it stands. */
        FIXED
    }

    /**
     * The numbers that options give.
     *
     * @param ranksPerNode or 0
     * @param limit the option that made that an upper bound, or empty
     */
    record Counts(int ranksPerNode, String limit, Oversubscription oversubscription, Setting defaultSlots) {}

    Layout(Policies policies, Counts counts, Topology topology) {
        this.policies = policies;
        this.counts = counts;
        this.topology = topology;
    }

    Placement newPlacement() throws UsageException {
        Policy mapBy = policies.mapBy();
        int turn = Placement.WHOLE_HOST;
        if (mapBy.perPart() == 0 && (mapBy.word().equals("node") || mapBy.has("span"))) {
            turn = count(mapBy.level().orElse(Level.MACHINE));
        }
        return new Placement(turn, numbering(), ranksPerNode());
    }

    /** Whether the hosts' slots were said, even if no host was named. */
    boolean givesSlots() throws UsageException {
        return ranksPerNode() > 0 || counts.defaultSlots().isGiven() || policies.hwthreadCpus();
    }

    /** Open MPI's default is for hosts without a count, and Intel's is a default for {@code -ppn}. */
    HostList withDefaultSlots(HostList hosts, HostSource source) throws UsageException {
        Setting setting = counts.defaultSlots();
        if (!givesSlots() || ranksPerNode() > 0) {
            return hosts;
        } else if (setting.source().equals(Parameter.PER_HOST)) {
            return source == HostSource.FIXED ? hosts : hosts.withSlots(slots(setting));
        } else if (!hosts.lacksCounts()) {
            return hosts;
        } else if (!setting.isGiven()) {
            return source == HostSource.TYPED ? hosts : hosts.withDefaultSlots(ranksThatFit(Level.HWTHREAD));
        }
        return hosts.withDefaultSlots(slots(setting));
    }

    private int slots(Setting setting) throws UsageException {
        String word = setting.value().strip().toLowerCase(Locale.ROOT);
        Optional<Level> level = Level.named(word.equals("all") ? "hwthread" : word.replace("allcores", "core"));
        return level.isPresent()
                ? ranksThatFit(level.get())
                : Values.count(setting.source(), word, 1, HostList.MAX_SLOTS);
    }

    /** With {@code counted} false, nothing has given the host slots, and it is this machine. */
    void requireRoom(Placement.Node node, int slots, boolean counted) throws UsageException {
        Policy mapBy = policies.mapBy();
        String limit = counts.ranksPerNode() == 0
                        && mapBy.perPart() > 0
                        && mapBy.level().isPresent()
                ? mapBy.setting().shown()
                : counts.limit();
        if (counts.oversubscription() == Oversubscription.REFUSED
                || (counts.oversubscription() == Oversubscription.UNSPECIFIED && !limit.isEmpty())) {
            int room = counted ? slots : ranksThatFit(policies.processor());
            if (node.ranks().size() > room) {
                throw new UsageException(
                        node.host().name() + " would get " + node.ranks().size() + " ranks, but "
                                + (limit.isEmpty() ? "--nooversubscribe" : limit) + " allows " + room
                                + "; ask for fewer, or add hosts or --oversubscribe");
            }
        }
    }

    /** After the ranks have been placed. */
    Binding binding() throws UsageException {
        return policies.toBinding(counts.oversubscription() == Oversubscription.ALLOWED, List.copyOf(assumed));
    }

    private int numbering() throws UsageException {
        Policy rankBy = policies.rankBy();
        if (rankBy.word().equals("span") || rankBy.has("span")) {
            return count(policies.turns());
        }
        return !rankBy.isGiven() ? Placement.AS_PLACED : rankBy.word().equals("node") ? 1 : Placement.WHOLE_HOST;
    }

    private int ranksPerNode() throws UsageException {
        Policy mapBy = policies.mapBy();
        if (counts.ranksPerNode() > 0 || mapBy.perPart() == 0) {
            return counts.ranksPerNode();
        }
        return mapBy.perPart() * assume(mapBy.level().orElse(Level.MACHINE));
    }

    private int ranksThatFit(Level level) throws UsageException {
        return Math.max(1, assume(level) / (level.isProcessor() ? Math.max(1, policies.width()) : 1));
    }

    private int assume(Level level) throws UsageException {
        int count = count(level);
        if (level != Level.MACHINE) {
            assumed.add(new Binding.Group(level, count));
        }
        return count;
    }

    private int count(Level level) throws UsageException {
        try {
            int count = level == Level.MACHINE ? 1 : topology.parts(level).size();
            if (count == 0) {
                throw new UsageException("cannot place ranks: the kernel describes no " + level.noun());
            }
            return count;
        } catch (IOException e) {
            throw new UsageException("cannot place ranks: " + e.getMessage());
        }
    }
}
