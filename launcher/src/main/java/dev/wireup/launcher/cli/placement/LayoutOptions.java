package dev.wireup.launcher.cli.placement;

import dev.wireup.launcher.cli.option.Context;
import dev.wireup.launcher.cli.option.Option;
import dev.wireup.launcher.cli.option.OptionUse;
import dev.wireup.launcher.cli.option.Parameter;
import dev.wireup.launcher.cli.option.Parameters;
import dev.wireup.launcher.cli.program.ParameterFiles;
import dev.wireup.launcher.cli.program.Section;
import dev.wireup.launcher.cli.program.Variables;
import dev.wireup.stepd.program.LinkedMpi;
import dev.wireup.supervisor.binding.PartCounts;
import dev.wireup.supervisor.binding.Policies;
import dev.wireup.supervisor.binding.Policy;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.spec.JobSpec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Collects the options that map, number and bind ranks, in their old and new spellings. */
public final class LayoutOptions {
    private final Context context;
    private final Map<String, Choice> choices = new HashMap<>();
    private final HostChoice hosts;
    private final BindingOptions binding = new BindingOptions();
    private final Display display = new Display();
    private Setting like = Setting.NONE;
    private Policy mapBy = Policy.NONE;
    private Policy rankBy = Policy.NONE;
    private Policy bindTo = Policy.NONE;
    private int ranksPerNode;
    private String limit = "";
    private int width;
    private boolean hwthreadCpus;
    private Layout.Oversubscription oversubscription = Layout.Oversubscription.UNSPECIFIED;

    private record Choice(Section section, String value) {}

    public LayoutOptions(Context context) {
        this.context = context;
        hosts = new HostChoice(context);
    }

    public Display display() {
        return display;
    }

    public void apply(OptionUse use, Section section, Variables variables) throws UsageException {
        String typed = use.typed();
        String name = use.name();
        switch (use.option()) {
            case MAP_BY -> mapBy(typed, use.next(), section);
            case PER_PART -> mapBy(typed, "ppr:" + use.next(), section);
            case PER_SOCKET -> mapBy(typed, "ppr:" + use.next() + ":socket", section);
            case OLD_MAP_BY -> mapBy(typed, name.substring("by".length()), section);
            case RANK_BY -> rankBy = Policy.rankBy(choose("rank", typed, use.next(), section));
            case BIND_TO -> bindTo(choose("bind", typed, use.next(), section), variables);
            case OLD_BIND_TO ->
                bindTo = Policy.bindTo(choose("bind", typed, name.substring("bind-to-".length()), section));
            case RANKS_PER_NODE, ROUND_ROBIN, MOST_PER_NODE, ONE_PER_NODE -> {
                String count = use.option().operands().isEmpty() ? "1" : use.next();
                ranksPerNode = count(choose("ppn", typed, count, section));
                limit = use.option() == Option.MOST_PER_NODE || use.option() == Option.ONE_PER_NODE ? typed : "";
            }
            case CPUS_PER_RANK -> width = count(choose("width", typed, use.next(), section));
            case HWTHREAD_CPUS -> hwthreadCpus = true;
            case REPORT_BINDINGS, SHOW_ALLOCATION, SHOW_TOPOLOGY, DISPLAY, DO_NOT_LAUNCH -> display.apply(use);
            case RANKFILE, RANKMAP, NO_LOCAL, MOST_HOSTS, HOST_ORDER, ADD_HOSTS, ADD_HOSTFILE -> hosts.apply(use);
            case CPU_SET, CPU_BIND, MEMORY, GPUS ->
                binding.apply(use.option(), choose(use.option().name(), typed, use.next(), section));
            case LIKE -> like = new Setting(typed, use.nextName());
            case OVERSUBSCRIBE -> oversubscription = Layout.Oversubscription.ALLOWED;
            case NO_OVERSUBSCRIBE -> oversubscription = Layout.Oversubscription.REFUSED;
            default -> throw new IllegalArgumentException(typed + " is not about the layout");
        }
    }

    /**
     * Parameters stand in for the options that were not given.
     *
     * @param threads the programs' values of {@code OMP_NUM_THREADS}
     * @param reports what hosts have said of themselves, if they have been asked
     */
    public Layout toLayout(
            Parameters parameters, LinkedMpi library, Set<String> threads, Map<String, PartCounts> reports)
            throws UsageException {
        Like model = Like.of(like.isGiven() ? like : parameters.get(Parameter.LIKE), library);
        if (model.isOpenMpi()
                || library.isOpenMpi()
                || (model == Like.WIREUP && library.kind() == LinkedMpi.Kind.UNKNOWN)) {
            parameters.addFiles(ParameterFiles.usual(context, library, parameters));
        }
        boolean typedPolicy = policiesOf(mapBy, rankBy, bindTo, parameters).decideCpus();
        if (typedPolicy && binding.hasCpuBind()) {
            throw new UsageException("-cpu-bind contradicts --bind-to, PE and a --map-by that binds; leave one out");
        }
        boolean typedCpus = typedPolicy || binding.hasCpuBind();
        Policies policies = policiesOf(parameters);
        // A site may set every launcher's variables, and then the library's own count.
        boolean pinned = !typedCpus
                && (IntelPinning.isAskedFor(parameters)
                        ? !(library.isOpenMpi() && policies.decideCpus())
                        : model == Like.INTEL && !parameters.isOff(Parameter.PIN) && !policies.decideCpus());
        display.complete(policies, parameters);
        binding.complete(
                policies,
                mapBy.isGiven(),
                pinned ? Optional.of(new IntelPinning(parameters, threads)) : Optional.empty(),
                parameters,
                display.isDry());
        Setting defaultSlots = parameters.get(Parameter.DEFAULT_SLOTS);
        var counts =
                new Layout.Counts(ranksPerNode, limit, oversubscription(policies.mapBy(), parameters), defaultSlots);
        return new Layout(policies, counts, model, hosts, binding, new HostParts(context, binding.scope(), reports));
    }

    private Policies policiesOf(Parameters parameters) throws UsageException {
        Setting map = parameters.get(Parameter.MAP_BY);
        Setting rank = parameters.get(Parameter.RANK_BY);
        Setting bind = parameters.get(Parameter.BIND_TO);
        Policy mapping = mapBy.isGiven() || !map.isGiven() ? mapBy : Policy.mapBy(map);
        Policy bound = bindTo.isGiven() || !bind.isGiven() ? bindTo : Policy.bindTo(bind);
        Policy ranking = rankBy.isGiven() || !rank.isGiven() ? rankBy : Policy.rankBy(rank);
        hosts.complete(mapping, !mapBy.word().isEmpty(), parameters);
        if (hosts.byRank().isGiven()) {
            if (ranksPerNode > 0
                    || rankBy.isGiven()
                    || !List.of("", "slot", "seq", "rankfile").contains(mapBy.word())) {
                throw new UsageException(hosts.byRank().shown()
                        + " names each rank's host, so the job can have no -ppn, --rank-by or other --map-by");
            }
            ranking = Policy.NONE;
            mapping = mapping.word().equals("seq") || mapping.word().equals("rankfile") ? mapping : mapBy;
        }
        return policiesOf(mapping, ranking, bound, parameters);
    }

    private Policies policiesOf(Policy mapping, Policy ranking, Policy bound, Parameters parameters)
            throws UsageException {
        boolean threads = !mapping.has("corecpus")
                && (hwthreadCpus || mapping.has("hwtcpus") || parameters.isOn(Parameter.HWTHREAD_CPUS));
        return new Policies(mapping, ranking, bound, mapping.width() > 0 ? mapping.width() : width, threads);
    }

    /** Intel's {@code -binding} is a list of its variables. */
    private void bindTo(Setting setting, Variables variables) throws UsageException {
        if (setting.value().matches("\\s*\\w+\\s*=.*")) {
            IntelPinning.variablesOf(setting).forEach(variables::assign);
        } else {
            bindTo = Policy.bindTo(setting);
        }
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

    private static int count(Setting setting) throws UsageException {
        return Values.count(setting.source(), setting.value(), 1, JobSpec.MAX_RANKS_PER_HOST);
    }
}
