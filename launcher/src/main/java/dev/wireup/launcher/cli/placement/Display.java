package dev.wireup.launcher.cli.placement;

import dev.wireup.launcher.cli.option.Context;
import dev.wireup.launcher.cli.option.OptionUse;
import dev.wireup.launcher.cli.option.Parameter;
import dev.wireup.launcher.cli.option.Parameters;
import dev.wireup.supervisor.binding.Binder;
import dev.wireup.supervisor.binding.Level;
import dev.wireup.supervisor.binding.Policies;
import dev.wireup.supervisor.binding.Policy;
import dev.wireup.supervisor.binding.Scope;
import dev.wireup.supervisor.binding.Topology;
import dev.wireup.supervisor.hosts.Occupancy;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;

/** The options that show where ranks go. None of them can make a job fail. */
public final class Display {
    private final Set<String> unknown = new LinkedHashSet<>();
    private boolean ranks;
    private boolean allocation;
    private boolean topology;
    private boolean dry;

    void apply(OptionUse use) throws UsageException {
        switch (use.option()) {
            case REPORT_BINDINGS -> ranks = true;
            case SHOW_ALLOCATION -> allocation = true;
            case SHOW_TOPOLOGY -> topology = true;
            case DO_NOT_LAUNCH -> dry = true;
            default -> Values.names(use.next()).forEach(this::show);
        }
    }

    /** Takes what the policies and the parameters say. */
    void complete(Policies policies, Parameters parameters) throws UsageException {
        Policy map = policies.mapBy();
        topology |= map.has("displaytopo");
        ranks |= map.has("displaydevel") || map.has("displaydiff");
        ranks |= map.has("display") || policies.bindTo().has("report") || isOn(parameters, Parameter.REPORT_BINDINGS);
        allocation |= map.has("displayalloc") || isOn(parameters, Parameter.SHOW_ALLOCATION);
        dry |= map.has("donotlaunch") || parameters.isOn(Parameter.DO_NOT_LAUNCH);
    }

    public boolean showsRanks() {
        return ranks;
    }

    public boolean isDry() {
        return dry;
    }

    /** What is said before the job starts. Each rank's line comes from its own node. */
    public List<String> noticesOf(JobSpec job, Context context) {
        var lines = new ArrayList<String>();
        unknown.forEach(item -> lines.add(
                "--display cannot show " + UsageException.quoted(item) + ", only map, bindings, allocation and topo"));
        List<Placement.Node> nodes = job.cluster().nodes();
        for (int index = 0; allocation && index < job.cluster().allHosts().size(); index++) {
            Occupancy.HostSlots each = job.cluster().allHosts().get(index);
            RangeSet placed = index < nodes.size() ? nodes.get(index).ranks() : RangeSet.EMPTY;
            lines.add(each.host().name() + " has " + each.slots() + (each.slots() == 1 ? " slot" : " slots") + ", and "
                    + (placed.isEmpty() ? "no rank" : (placed.size() == 1 ? "rank " : "ranks ") + placed));
        }
        if (topology) {
            lines.add(partsOf(job.launch().binding().scope(), context));
        }
        return lines;
    }

    /** For a job that is not launched. */
    public String mapOf(JobSpec job, Context context) throws UsageException {
        LaunchSpec launch = job.launch();
        var site = new Binder.Site(context.topology(), context.files(), List.of());
        var byRank = new TreeMap<Integer, String>();
        boolean elsewhere = false;
        for (Placement.Node node : job.cluster().nodes()) {
            String host = node.host().name();
            elsewhere |= !job.cluster().launcher().keepsHere(node.host(), context.host());
            try {
                var binder =
                        new Binder(launch.binding(), site, node.ranks(), () -> launch.environmentsOf(node.ranks()));
                for (int local = 0, rank = node.ranks().lowest();
                        rank >= 0;
                        rank = node.ranks().after(rank)) {
                    byRank.put(rank, "rank " + rank + " on " + host + " " + binder.describe(local++));
                }
            } catch (IOException e) {
                throw new UsageException("cannot set the job up on " + host + ": " + e.getMessage());
            }
        }
        var lines = new ArrayList<>(noticesOf(job, context));
        lines.addAll(byRank.values());
        if (elsewhere && launch.binding().scope().description().isEmpty()) {
            lines.add("No host was asked, so each was taken to be like " + context.host()
                    + ". --display map with the program true asks them.");
        }
        return String.join("\n", lines) + "\n";
    }

    private void show(String item) {
        switch (item.toLowerCase(Locale.ROOT).split("[:=]", 2)[0]) {
            case "map", "map-devel", "bind", "binding", "bindings" -> ranks = true;
            case "alloc", "allocation" -> allocation = true;
            case "topo", "cpus" -> topology = true;
            case "" -> {}
            default -> unknown.add(item);
        }
    }

    /** A value that is neither on nor off counts as on. */
    private static boolean isOn(Parameters parameters, Parameter parameter) {
        try {
            return parameters.isOn(parameter);
        } catch (UsageException unclear) {
            return true;
        }
    }

    private static String partsOf(Scope scope, Context context) {
        try {
            Topology machine = scope.applyTo(context.topology(), context.files());
            var parts = new StringJoiner(", ", "on " + context.host() + " the job may use ", "");
            for (Level level : List.of(Level.SOCKET, Level.NUMA, Level.CORE, Level.HWTHREAD)) {
                parts.add(level.counted(machine.parts(level).size()));
            }
            return parts.toString();
        } catch (IOException e) {
            return "cannot show the topology: " + e.getMessage();
        }
    }
}
