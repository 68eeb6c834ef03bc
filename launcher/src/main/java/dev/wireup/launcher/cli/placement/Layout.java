package dev.wireup.launcher.cli.placement;

import dev.wireup.launcher.cli.option.Parameter;
import dev.wireup.supervisor.binding.Binding;
import dev.wireup.supervisor.binding.Level;
import dev.wireup.supervisor.binding.Policies;
import dev.wireup.supervisor.binding.Policy;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import java.util.Locale;
import java.util.Optional;

/** How many ranks each host takes, which ones, and what they are bound to there. */
public final class Layout {
    private final Policies policies;
    private final Counts counts;
    private final Like like;
    private final HostChoice choice;
    private final BindingOptions binding;
    private final HostParts parts;
    private boolean overfull;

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
        /** A machinefile, which Intel MPI follows as it stands. */
        FIXED,
        /** An allocation, which every launcher follows. */
        ALLOCATED
    }

    /**
     * The numbers that options give.
     *
     * @param ranksPerNode or 0
     * @param limit the option that made that an upper bound, or empty
     */
    record Counts(int ranksPerNode, String limit, Oversubscription oversubscription, Setting defaultSlots) {}

    Layout(Policies policies, Counts counts, Like like, HostChoice choice, BindingOptions binding, HostParts parts) {
        this.policies = policies;
        this.counts = counts;
        this.like = like;
        this.choice = choice;
        this.binding = binding;
        this.parts = parts;
    }

    HostChoice choice() {
        return choice;
    }

    HostParts parts() {
        return parts;
    }

    Placement newPlacement() {
        return new Placement(this::turnOf, this::numberingOf, this::ranksPerNode);
    }

    /** Whether it takes the hosts' cores or other parts to place ranks on these lists, once they have their slots. */
    boolean needsParts(Host any) throws UsageException {
        turnOf(any);
        numberingOf(any);
        ranksPerNode(any);
        return parts.areNeeded();
    }

    /** Whether the hosts' slots were said, even if no host was named. */
    boolean givesSlots() {
        return hasRanksPerNode() || counts.defaultSlots().isGiven() || policies.hwthreadCpus() || countsCores();
    }

    /** Open MPI's default is for hosts without a count, and Intel's variable is a default for {@code -ppn}. */
    HostList withDefaultSlots(HostList hosts, HostSource source) throws UsageException {
        Setting setting = counts.defaultSlots();
        boolean followed = source == HostSource.FIXED || source == HostSource.ALLOCATED;
        if (!givesSlots() || hasRanksPerNode() || choice.byRank().isGiven()) {
            return hosts;
        } else if (setting.source().equals(Parameter.PER_HOST)) {
            return followed ? hosts : hosts.withSlots(host -> slots(host, setting));
        } else if (setting.isGiven()) {
            return hosts.withDefaultSlots(host -> slots(host, setting));
        } else if (like == Like.INTEL ? followed : source == HostSource.TYPED || source == HostSource.ALLOCATED) {
            return hosts;
        }
        return hosts.withDefaultSlots(host -> ranksThatFit(host, policies.processor()));
    }

    /** Open MPI fills each host once, however often it is named, and shares out evenly the ranks that have no slot. */
    HostList withRoomFor(HostList hosts, long ranks) throws UsageException {
        if (!like.isOpenMpi() || hasRanksPerNode() || choice.byRank().isGiven()) {
            return hosts;
        }
        long extra = ranks - newPlacement().slotsOf(hosts);
        overfull = extra > 0 && counts.oversubscription() == Oversubscription.ALLOWED;
        return hosts.withMoreSlots(overfull ? (int) extra : 0);
    }

    /** With {@code counted} false, nothing has given the host slots, and it is this machine. */
    void requireRoom(Placement.Node node, int slots, boolean counted) throws UsageException {
        Policy mapBy = policies.mapBy();
        String limit = counts.ranksPerNode() == 0
                        && mapBy.perPart() > 0
                        && mapBy.level().isPresent()
                ? mapBy.setting().shown()
                : counts.limit();
        limit = limit.isEmpty() && like.isOpenMpi() ? "--like openmpi" : limit;
        if (counts.oversubscription() == Oversubscription.ALLOWED) {
            return;
        } else if (binding.orderedCpus() > 0) {
            requireAtMost(node, binding.orderedCpus(), "the ordered list of CPUs");
        }
        if (counts.oversubscription() == Oversubscription.REFUSED || !limit.isEmpty()) {
            int room = counted ? slots : ranksThatFit(node.host(), policies.processor());
            requireAtMost(node, room, limit.isEmpty() ? "--nooversubscribe" : limit);
        }
    }

    /** After so many ranks have been placed. */
    public Binding binding(int ranks, boolean reported) throws UsageException {
        boolean oversubscribed = counts.oversubscription() == Oversubscription.ALLOWED;
        boolean crowded = overfull || (oversubscribed && like == Like.OPEN_MPI_5 && !policies.decideCpus());
        boolean listed = !choice.places().isEmpty() || (binding.listsCpus() && !policies.decideCpus());
        // To Open MPI, a number of ranks for each host is a mapping.
        Policies mapped = counts.ranksPerNode() == 0
                ? policies
                : policies.with(policies.mapBy().orByDefault("slot"), policies.rankBy(), policies.bindTo());
        return binding.toBinding(
                listed ? policies : like.complete(mapped, ranks, crowded), choice.places(), oversubscribed, reported);
    }

    private static void requireAtMost(Placement.Node node, int room, String limit) throws UsageException {
        if (node.ranks().size() > room) {
            throw new UsageException(
                    node.host().name() + " would get " + node.ranks().size() + " ranks, but " + limit + " allows "
                            + room + "; ask for fewer, or add hosts or --oversubscribe");
        }
    }

    /** Whether a host without a count has a slot for each core. */
    boolean countsCores() {
        return like.isOpenMpi() || like == Like.INTEL || binding.listsCpus();
    }

    private boolean hasRanksPerNode() {
        return counts.ranksPerNode() > 0 || policies.mapBy().perPart() > 0;
    }

    private int slots(Host host, Setting setting) throws UsageException {
        String word = setting.value().strip().toLowerCase(Locale.ROOT);
        Optional<Level> level = Level.named(word.equals("all") ? "hwthread" : word.replace("allcores", "core"));
        return level.isPresent()
                ? ranksThatFit(host, level.get())
                : Values.count(setting.source(), word, 1, HostList.MAX_SLOTS);
    }

    private int turnOf(Host host) throws UsageException {
        Policy mapBy = policies.mapBy();
        return mapBy.perPart() == 0 && (mapBy.word().equals("node") || mapBy.has("span"))
                ? parts.count(host, mapBy.level().orElse(Level.MACHINE))
                : Placement.WHOLE_HOST;
    }

    private int numberingOf(Host host) throws UsageException {
        Policy rankBy = policies.rankBy();
        if (rankBy.word().equals("span") || rankBy.has("span")) {
            return parts.count(host, policies.turns());
        }
        if (!rankBy.isGiven() && like == Like.OPEN_MPI_4 && policies.mapBy().has("span")) {
            return Placement.WHOLE_HOST;
        }
        return !rankBy.isGiven() ? Placement.AS_PLACED : rankBy.word().equals("node") ? 1 : Placement.WHOLE_HOST;
    }

    private int ranksPerNode(Host host) throws UsageException {
        Policy mapBy = policies.mapBy();
        if (counts.ranksPerNode() > 0 || mapBy.perPart() == 0) {
            return counts.ranksPerNode();
        }
        return mapBy.perPart() * parts.count(host, mapBy.level().orElse(Level.MACHINE));
    }

    private int ranksThatFit(Host host, Level level) throws UsageException {
        return Math.max(1, parts.count(host, level) / (level.isProcessor() ? Math.max(1, policies.width()) : 1));
    }
}
