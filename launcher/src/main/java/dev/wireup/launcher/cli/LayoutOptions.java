package dev.wireup.launcher.cli;

import dev.wireup.supervisor.binding.Topology;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.spec.JobSpec;
import java.util.HashMap;
import java.util.Map;

/** Collects the options that map, number and bind ranks, in their old and new spellings. */
final class LayoutOptions {
    private final Map<String, Choice> choices = new HashMap<>();
    private Policy mapBy = Policy.NONE;
    private Policy rankBy = Policy.NONE;
    private Policy bindTo = Policy.NONE;
    private int ranksPerNode;
    private String limit = "";
    private int width;
    private boolean hwthreadCpus;
    private boolean reported;
    private Layout.Oversubscription oversubscription = Layout.Oversubscription.UNSPECIFIED;

    private record Choice(Section section, String value) {}

    void apply(OptionUse use, Section section) throws UsageException {
        String typed = use.typed();
        String name = use.name();
        switch (use.option()) {
            case MAP_BY -> mapBy(typed, use.next(), section);
            case PER_PART -> mapBy(typed, "ppr:" + use.next(), section);
            case PER_SOCKET -> mapBy(typed, "ppr:" + use.next() + ":socket", section);
            case OLD_MAP_BY -> mapBy(typed, name.substring("by".length()), section);
            case RANK_BY -> rankBy = Policy.rankBy(choose("rank", typed, use.next(), section));
            case BIND_TO -> bindTo = Policy.bindTo(choose("bind", typed, use.next(), section));
            case OLD_BIND_TO ->
                bindTo = Policy.bindTo(choose("bind", typed, name.substring("bind-to-".length()), section));
            case RANKS_PER_NODE, ROUND_ROBIN, MOST_PER_NODE, ONE_PER_NODE -> {
                String count = use.option().operands().isEmpty() ? "1" : use.next();
                ranksPerNode = count(choose("ppn", typed, count, section));
                limit = use.option() == Option.MOST_PER_NODE || use.option() == Option.ONE_PER_NODE ? typed : "";
            }
            case CPUS_PER_RANK -> width = count(choose("width", typed, use.next(), section));
            case HWTHREAD_CPUS -> hwthreadCpus = true;
            case REPORT_BINDINGS -> reported = true;
            case DISPLAY -> display(typed, use.next());
            case OVERSUBSCRIBE -> oversubscription = Layout.Oversubscription.ALLOWED;
            case NO_OVERSUBSCRIBE -> oversubscription = Layout.Oversubscription.REFUSED;
            default -> throw new IllegalArgumentException(typed + " is not about the layout");
        }
    }

    /** Parameters stand in for the options that were not given. */
    Layout toLayout(Parameters parameters, Topology topology) throws UsageException {
        Setting map = parameters.get(Parameter.MAP_BY);
        Setting rank = parameters.get(Parameter.RANK_BY);
        Setting bind = parameters.get(Parameter.BIND_TO);
        Policy mapping = mapBy.isGiven() || !map.isGiven() ? mapBy : Policy.mapBy(map);
        Policy binding = bindTo.isGiven() || !bind.isGiven() ? bindTo : Policy.bindTo(bind);
        Policy ranking = rankBy.isGiven() || !rank.isGiven() ? rankBy : Policy.rankBy(rank);
        boolean threads = !mapping.has("corecpus")
                && (hwthreadCpus || mapping.has("hwtcpus") || parameters.isOn(Parameter.HWTHREAD_CPUS));
        boolean shown = reported
                || mapping.has("display")
                || binding.has("report")
                || parameters.isOn(Parameter.REPORT_BINDINGS);
        int processors = mapping.width() > 0 ? mapping.width() : width;
        var policies = new Policies(mapping, ranking, binding, processors, threads, shown);
        Setting defaultSlots = parameters.get(Parameter.DEFAULT_SLOTS);
        var counts = new Layout.Counts(ranksPerNode, limit, oversubscription(mapping, parameters), defaultSlots);
        return new Layout(policies, counts, topology);
    }

    private Layout.Oversubscription oversubscription(Policy mapping, Parameters parameters) throws UsageException {
        if (oversubscription != Layout.Oversubscription.UNSPECIFIED) {
            return oversubscription;
        } else if (mapping.has("oversubscribe")) {
            return Layout.Oversubscription.ALLOWED;
        } else if (mapping.has("nooversubscribe") || parameters.isOn(Parameter.NO_OVERSUBSCRIBE)) {
            return Layout.Oversubscription.REFUSED;
        }
        return parameters.isOn(Parameter.OVERSUBSCRIBE)
                ? Layout.Oversubscription.ALLOWED
                : Layout.Oversubscription.UNSPECIFIED;
    }

    private void mapBy(String typed, String value, Section section) throws UsageException {
        Policy policy = Policy.mapBy(choose("map", typed, value, section));
        if (policy.perPart() > 0 && policy.word().equals("node")) {
            ranksPerNode = policy.perPart();
        }
        mapBy = policy;
    }

    /** Open MPI 5 would give each program its own, so letting the last one win would run another job. */
    private Setting choose(String matter, String typed, String value, Section section) throws UsageException {
        Choice before = choices.put(matter, new Choice(section, value));
        if (before != null && before.section() != section && !before.value().equalsIgnoreCase(value)) {
            throw UsageException.unsupported(
                    "a different " + typed + " for each program", "give one for the whole job");
        }
        return new Setting(typed, value);
    }

    private void display(String typed, String list) throws UsageException {
        for (String item : Values.names(list)) {
            if (!item.matches("(?i)map|bind|bindings")) {
                throw UsageException.unsupported(
                        typed + " " + UsageException.quoted(item), "it can show 'map' and 'bindings'");
            }
        }
        reported = true;
    }

    private static int count(Setting setting) throws UsageException {
        return Values.count(setting.source(), setting.value(), 1, JobSpec.MAX_RANKS_PER_HOST);
    }
}
