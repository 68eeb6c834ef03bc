package dev.wireup.launcher.cli.placement;

import dev.wireup.launcher.cli.option.Context;
import dev.wireup.launcher.cli.option.OptionUse;
import dev.wireup.launcher.cli.option.Parameter;
import dev.wireup.launcher.cli.option.Parameters;
import dev.wireup.launcher.cli.program.Section;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.hosts.HostSyntax;
import dev.wireup.supervisor.hosts.Occupancy;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.spec.AddedHosts;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.tree.Shape;
import dev.wireup.tree.root.TreeSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Gives the options about hosts, daemons and the tree their meaning. */
public final class ClusterOptions {
    private static final Duration MIN_JOIN_TIMEOUT = Duration.ofSeconds(10);
    /** Long enough for a scheduler to find a machine and pull an image. */
    private static final Duration MANUAL_JOIN_TIMEOUT = Duration.ofMinutes(5);

    private static final int MAX_FAN_OUT = 1024;

    private final Context context;
    private final LauncherOptions launcher;
    private @Nullable String hostfile;
    private Layout.HostSource source = Layout.HostSource.LISTED;
    private boolean hostsNamed = true;
    private boolean alone;
    private boolean listed;
    private boolean asksEveryHost;
    private boolean slotsGiven;
    private String networkInterface = "";
    private @Nullable Shape shape;
    private Shape.Crossover crossover = Shape.Crossover.DEFAULT;
    private Duration nodeTimeout = TreeSettings.DEFAULT_TIMEOUT;
    private @Nullable Duration joinTimeout;

    public ClusterOptions(Context context) {
        this.context = context;
        launcher = new LauncherOptions(context);
    }

    public boolean hasHostfile() {
        return hostfile != null;
    }

    public void apply(OptionUse use) throws UsageException {
        String typed = use.typed();
        String operand = use.next();
        switch (use.option()) {
            case HOSTFILE -> {
                if (hostfile != null && !hostfile.equals(operand)) {
                    throw new UsageException("a job has one hostfile; give a program hosts of its own with -host");
                }
                hostfile = Values.nonEmpty(typed, operand);
                source = use.name().startsWith("machine") ? Layout.HostSource.FIXED : Layout.HostSource.LISTED;
            }
            case LAUNCHER, LAUNCHER_PROGRAM, LAUNCHER_ARGUMENTS, LISTEN, SECRET_FILE, BATCH_SYSTEM ->
                launcher.apply(use, operand);
            case OWN_ADDRESS -> networkInterface = operand.matches("[\\d.]+") ? operand : networkInterface;
            case INTERFACE -> networkInterface = Values.nonEmpty(typed, operand);
            case TREE -> shape = shape(typed, operand);
            case TREE_CROSSOVER -> crossover = crossover(typed, operand);
            case NODE_TIMEOUT -> nodeTimeout = atLeastASecond(typed, operand);
            case JOIN_TIMEOUT -> joinTimeout = atLeastASecond(typed, operand);
            default -> throw new IllegalArgumentException(typed + " is not about the cluster");
        }
    }

    /**
     * Gives each section that has no {@code -n} the number of its slots, and places the ranks. If that takes what other
     * hosts have yet to report, and the job is not {@code dry}, it places none.
     */
    public ClusterSpec place(List<Section> sections, Layout layout, Parameters parameters, boolean dry)
            throws UsageException {
        HostList filed = hostfile == null ? new HostList() : HostSyntax.readFile(context.files(), hostfile);
        HostList named = layout.choice().choose(sharedHosts(sections.get(0), filed, parameters), hostsNamed);
        hostsNamed |= layout.choice().namesHosts();
        slotsGiven = hostsNamed || layout.givesSlots();
        Placement placement = layout.newPlacement();
        List<HostList> lists = listsOf(sections, named, filed, layout);
        boolean counted = layout.needsParts(named.hosts().get(0));
        HostParts parts = layout.parts();
        boolean asked = counted && !dry && !areAllHere(lists, host -> true, parameters);
        if (asked) {
            Predicate<Host> wanted = parts::hasReported;
            if (!parts.hasReports()) {
                wanted = asksEveryHost || layout.countsCores() || isManual(lists, parameters)
                        ? host -> true
                        : likelyHosts(sections, named, filed, layout);
                asked = !areAllHere(lists, wanted, parameters);
            }
            if (asked) {
                placement.reserve(lists, wanted);
            }
        }
        if (!asked || parts.hasReports()) {
            parts.setCounting(true);
            lists = counted ? listsOf(sections, named, filed, layout) : lists;
            placeRanks(sections, lists, placement, layout);
        }
        if (parts.hasReports() && !placement.nodes().stream().allMatch(node -> parts.hasReported(node.host()))) {
            // Those that were asked are too small for the job.
            placement = layout.newPlacement();
            placement.reserve(lists, host -> true);
        }
        List<Placement.Node> nodes = placement.nodes();
        List<Occupancy.HostSlots> allHosts = placement.allHosts(lists, new HostList(), JobSpec.MAX_RANKS_PER_HOST);
        requireAtMost(nodes.size(), JobSpec.MAX_NODES, "hosts");
        for (int index = 0; index < nodes.size(); index++) {
            Placement.Node node = nodes.get(index);
            String name = node.host().name();
            requireAtMost(node.ranks().size(), JobSpec.MAX_RANKS_PER_HOST, "ranks on " + name);
            layout.requireRoom(node, allHosts.get(index).slots(), slotsGiven);
        }
        ClusterSpec.Launcher chosen = launcher.choose(nodes, allHosts.size(), hostsNamed, parameters);
        if (chosen == ClusterSpec.Launcher.BATCH) {
            allHosts = placement.allHosts(lists, launcher.batch().hosts(context.files()), JobSpec.MAX_RANKS_PER_HOST);
        }
        Duration leastJoinTimeout = nodeTimeout.compareTo(MIN_JOIN_TIMEOUT) > 0 ? nodeTimeout : MIN_JOIN_TIMEOUT;
        Shape usualShape = parameters.isOn(Parameter.FLAT_TREE) ? Shape.FLAT : crossover.shapeFor(nodes.size());
        return new ClusterSpec(
                nodes,
                allHosts,
                chosen,
                launcher.batch(),
                launcher.command(parameters),
                networkInterface.isEmpty() ? usualInterface(parameters) : networkInterface,
                Objects.requireNonNullElse(shape, usualShape),
                nodeTimeout,
                Objects.requireNonNullElse(
                        joinTimeout, chosen == ClusterSpec.Launcher.MANUAL ? MANUAL_JOIN_TIMEOUT : leastJoinTimeout),
                launcher.listen(hostsNamed),
                launcher.secret(),
                new AddedHosts(host -> launcher.startOf(host, parameters)));
    }

    /** The hosts of each section, with their slots. */
    private List<HostList> listsOf(List<Section> sections, HostList named, HostList filed, Layout layout)
            throws UsageException {
        HostList shared = layout.withDefaultSlots(named, source);
        var lists = new ArrayList<HostList>();
        for (Section section : sections) {
            boolean sharing = section.hosts().isEmpty()
                    || section.hosts() == sections.get(0).hosts();
            lists.add(
                    sharing
                            ? shared
                            : layout.withDefaultSlots(
                                    layout.choice()
                                            .chooseOwn(launcher.withAllocatedSlots(
                                                    section.hosts().withCountsFrom(filed))),
                                    Layout.HostSource.TYPED));
        }
        return lists;
    }

    /** Those that would get a rank if all were like this machine. A host that the job does not need may be down. */
    private Predicate<Host> likelyHosts(List<Section> sections, HostList named, HostList filed, Layout layout) {
        if (sections.stream().anyMatch(section -> section.ranks() == 0)) {
            return host -> true;
        }
        layout.parts().setCounting(true);
        try {
            Placement trial = layout.newPlacement();
            placeRanks(sections, listsOf(sections, named, filed, layout), trial, layout);
            var keys = new HashSet<String>();
            trial.nodes().forEach(node -> keys.add(node.host().key()));
            return host -> keys.contains(host.key());
        } catch (UsageException unlikeThisMachine) {
            return host -> true;
        } finally {
            layout.parts().setCounting(false);
        }
    }

    private boolean areAllHere(List<HostList> lists, Predicate<Host> wanted, Parameters parameters)
            throws UsageException {
        Placement all = reserved(lists, wanted);
        ClusterSpec.Launcher chosen = launcherOf(all, lists, parameters);
        return all.nodes().stream().allMatch(node -> chosen.keepsHere(node.host(), context.host()));
    }

    /** Such a job awaits every host's daemon in any case. */
    private boolean isManual(List<HostList> lists, Parameters parameters) throws UsageException {
        return launcherOf(reserved(lists, host -> true), lists, parameters) == ClusterSpec.Launcher.MANUAL;
    }

    private ClusterSpec.Launcher launcherOf(Placement placement, List<HostList> lists, Parameters parameters)
            throws UsageException {
        int hosts = placement.allHosts(lists, new HostList(), 1).size();
        return launcher.choose(placement.nodes(), hosts, hostsNamed, parameters);
    }

    private static Placement reserved(List<HostList> lists, Predicate<Host> wanted) throws UsageException {
        var placement = new Placement(Placement.WHOLE_HOST, Placement.AS_PLACED, 0);
        placement.reserve(lists, wanted);
        return placement;
    }

    private static void placeRanks(List<Section> sections, List<HostList> lists, Placement placement, Layout layout)
            throws UsageException {
        long size = 0;
        for (int index = 0; index < sections.size(); index++) {
            Section section = sections.get(index);
            long ranks = section.ranks() > 0 ? section.ranks() : placement.slotsOf(lists.get(index));
            section.setRanks((int) ranks);
            size += ranks;
        }
        requireAtMost(size, JobSpec.MAX_RANKS, "ranks");
        layout.choice().requireLines(lists.get(0), size);
        if (Collections.frequency(lists, lists.get(0)) == lists.size()) {
            Collections.fill(lists, layout.withRoomFor(lists.get(0), size));
        }
        for (int index = 0; index < sections.size(); index++) {
            placement.place(sections.get(index).ranks(), lists.get(index));
        }
    }

    /** Open MPI's may be a list or a subnet, and then the daemons try every address. */
    private static String usualInterface(Parameters parameters) {
        String name = parameters.get(Parameter.INTERFACE).value().strip();
        return name.contains(",") || name.contains("/") ? "" : name;
    }

    /** The slots given, or else the usable cores. */
    public int defaultUniverseSize(ClusterSpec placed) {
        long slots = 0;
        for (Occupancy.HostSlots each : placed.allHosts()) {
            slots += each.slots();
        }
        return slotsGiven ? (int) Math.min(slots, Integer.MAX_VALUE) : context.cores();
    }

    /** Its daemons run already, so it costs nothing to ask them all. */
    public void runInPool(boolean onItsList) {
        asksEveryHost = true;
        listed = onItsList;
    }

    /** A singleton is here, whatever hosts the environment names. */
    public void stayHere() {
        alone = true;
    }

    /** For the first program, and for those that name no hosts. */
    private HostList sharedHosts(Section first, HostList filed, Parameters parameters) throws UsageException {
        if (!first.hosts().isEmpty()) {
            source = listed ? Layout.HostSource.LISTED : Layout.HostSource.TYPED;
            return launcher.withAllocatedSlots(first.hosts().withCountsFrom(filed));
        }
        HostList hosts = filed;
        Setting named = parameters.get(Parameter.HOSTFILE);
        if (filed.isEmpty() && !alone && named.isGiven()) {
            hosts = HostSyntax.readFile(context.files(), named);
        } else if (filed.isEmpty() && !alone) {
            hosts = launcher.allocation();
            source = hosts.isEmpty() || parameters.isOff(Parameter.FOLLOW_ALLOCATION)
                    ? source
                    : Layout.HostSource.ALLOCATED;
        }
        hostsNamed = !hosts.isEmpty();
        return hosts.isEmpty() ? HostList.of(context.host()) : launcher.withAllocatedSlots(hosts);
    }

    private static @Nullable Shape shape(String typed, String operand) throws UsageException {
        String name = operand.toLowerCase(Locale.ROOT).replace("k-ary", "kary");
        if (name.startsWith("kary:")) {
            return new Shape(Values.count(typed + " kary", name.substring("kary:".length()), 1, MAX_FAN_OUT));
        }
        return switch (name) {
            case "auto" -> null;
            case "flat" -> Shape.FLAT;
            case "kary" -> Shape.KARY;
            case "binomial" -> Shape.BINOMIAL;
            default -> throw UsageException.badValue(typed, "'auto', 'flat', 'kary', 'kary:K' or 'binomial'", operand);
        };
    }

    private static Shape.Crossover crossover(String typed, String operand) throws UsageException {
        String[] counts = operand.split(",", -1);
        if (counts.length != 2) {
            throw UsageException.badValue(typed, "two node counts, as in 16,1024", operand);
        }
        int flat = Values.count(typed, counts[0], 0, JobSpec.MAX_NODES);
        return new Shape.Crossover(flat, Values.count(typed, counts[1], flat, JobSpec.MAX_NODES));
    }

    private static Duration atLeastASecond(String typed, String operand) throws UsageException {
        Duration time = Values.seconds(typed, operand);
        if (time.compareTo(TreeSettings.MIN_TIMEOUT) < 0) {
            throw UsageException.badValue(typed, "at least 1 second", operand);
        }
        return time;
    }

    private static void requireAtMost(long count, int limit, String what) throws UsageException {
        if (count > limit) {
            throw new UsageException(count + " " + what + " are more than the limit of " + limit);
        }
    }
}
