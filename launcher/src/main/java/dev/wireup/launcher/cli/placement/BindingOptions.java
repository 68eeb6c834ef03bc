package dev.wireup.launcher.cli.placement;

import dev.wireup.launcher.cli.option.Option;
import dev.wireup.launcher.cli.option.Parameter;
import dev.wireup.launcher.cli.option.Parameters;
import dev.wireup.supervisor.binding.Binding;
import dev.wireup.supervisor.binding.CpuChoice;
import dev.wireup.supervisor.binding.CpuLists;
import dev.wireup.supervisor.binding.Level;
import dev.wireup.supervisor.binding.Memory;
import dev.wireup.supervisor.binding.NumberedParts;
import dev.wireup.supervisor.binding.Policies;
import dev.wireup.supervisor.binding.Policy;
import dev.wireup.supervisor.binding.Scope;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.tree.RangeSet;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The options and variables, beside the three policies, that say which CPUs, memory and GPUs a rank gets. */
final class BindingOptions {
    private Setting cpuSet = Setting.NONE;
    private Setting cpuBind = Setting.NONE;
    private Setting memory = Setting.NONE;
    private int gpus = -1;

    // What complete() works out.
    private Scope scope = Scope.WHOLE;
    private Optional<CpuChoice> own = Optional.empty();
    private int orderedCpus;

    void apply(Option option, Setting setting) throws UsageException {
        switch (option) {
            case CPU_SET -> cpuSet = setting;
            case CPU_BIND -> cpuBind = setting;
            case MEMORY -> memory = setting;
            case GPUS ->
                gpus = setting.value().strip().equalsIgnoreCase("auto")
                        ? -1
                        : Values.count(setting.source(), setting.value(), 0, Policy.MAX_CPUS);
            default -> throw new IllegalArgumentException(setting.source() + " is not about binding");
        }
    }

    /**
     * Works out what the job may use.
     *
     * @param typedMap whether an option gave the mapping policy, and not a parameter
     * @param pinning Intel's variables, if they decide
     * @param dry whether nothing will run, so that a machine from a file need not be this one
     */
    void complete(
            Policies policies, boolean typedMap, Optional<IntelPinning> pinning, Parameters parameters, boolean dry)
            throws UsageException {
        Policy map = policies.mapBy();
        Policy bind = policies.bindTo();
        if (map.word().equals("pe-list") || map.has("pe-list")) {
            var inPolicy = new Setting(map.setting().source() + " pe-list", map.operand());
            if (cpuSet.isGiven() && typedMap && !cpuSet.value().strip().equals(map.operand())) {
                throw new UsageException(cpuSet.shown() + " contradicts " + inPolicy.shown() + "; leave one out");
            }
            cpuSet = cpuSet.isGiven() ? cpuSet : inPolicy;
        }
        Setting set = cpuSet.isGiven() ? cpuSet : parameters.get(Parameter.CPU_SET);
        List<Integer> listed = set.isGiven() ? CpuLists.numbers(set.source(), set.value()) : List.of();
        if (map.has("ordered") || bind.has("ordered") || bind.word().equals("cpu-list")) {
            if (listed.isEmpty()) {
                throw new UsageException(
                        (map.has("ordered") ? map : bind).setting().shown()
                                + " needs a list of CPUs, from --cpu-list or pe-list=");
            } else if (policies.width() > 1
                    || !List.of("", "cpu-list", "core", "hwthread").contains(bind.word())) {
                throw new UsageException("an ordered list of CPUs contradicts PE, and a --bind-to of other parts");
            } else if (map.has("ordered") || bind.has("ordered")) {
                own = Optional.of(inOrder(listed, policies.processor()));
                orderedCpus = listed.size();
            }
        } else if (cpuBind.isGiven()) {
            own = Optional.of(IntelPinning.cpusOf(cpuBind));
        } else if (pinning.isPresent()) {
            own = Optional.of(pinning.get().toCpus());
        }
        String description = parameters.get(Parameter.DESCRIPTION).value();
        scope = new Scope(
                description,
                (dry && !description.isEmpty()) || (pinning.isPresent() && parameters.isOff(Parameter.PIN_IN_CPU_SET)),
                RangeSet.of(listed),
                policies.processor(),
                pinning.isPresent() ? pinning.get().excluded() : RangeSet.EMPTY);
        memory = memory.isGiven() ? memory : memoryIn(parameters);
    }

    Scope scope() {
        return scope;
    }

    /** Whether an option has listed CPUs, to which Open MPI then binds every rank. */
    boolean listsCpus() {
        return cpuSet.isGiven();
    }

    boolean hasCpuBind() {
        return cpuBind.isGiven();
    }

    /** How many ranks an ordered list has a processor for, or 0 if there is none. */
    int orderedCpus() {
        return orderedCpus;
    }

    /** {@code places} are a rankfile's. */
    Binding toBinding(
            Policies policies, List<List<NumberedParts.Piece>> places, boolean oversubscribed, boolean reported)
            throws UsageException {
        CpuChoice cpus;
        if (cpuBind.isGiven() && (!places.isEmpty() || orderedCpus > 0)) {
            throw new UsageException(cpuBind.shown() + " contradicts the rankfile or the ordered list; leave one out");
        }
        if (!places.isEmpty()
                && (orderedCpus > 0
                        || policies.width() > 0
                        || policies.bindTo().word().equals("user"))) {
            throw new UsageException("the rankfile's slots contradict PE and other lists of CPUs; leave one out");
        }
        if (!places.isEmpty() && !policies.bindTo().word().equals("none")) {
            cpus = new NumberedParts(places, policies.processor(), true);
        } else {
            cpus = own.isPresent() ? own.get() : policies.toCpus(oversubscribed);
        }
        return new Binding(
                cpus,
                scope,
                memory.isGiven() ? Memory.parse(memory) : Memory.INHERITED,
                policies.toGpus(gpus, oversubscribed),
                reported);
    }

    /** Intel's variable is {@code localalloc} or a list of nodes. */
    private static Setting memoryIn(Parameters parameters) {
        Setting setting = parameters.get(Parameter.MEMORY);
        String word = setting.value().strip().toLowerCase(Locale.ROOT);
        return setting.source().startsWith("I_MPI")
                ? new Setting(setting.source(), word.equals("localalloc") ? "firsttouch" : "bind:" + word)
                : setting;
    }

    /** The job may use only the listed processors, so each goes by its position among those. */
    private static CpuChoice inOrder(List<Integer> listed, Level processor) {
        List<Integer> sorted = listed.stream().distinct().sorted().toList();
        return new NumberedParts(
                listed.stream()
                        .map(number -> RangeSet.only(Collections.binarySearch(sorted, number)))
                        .map(position -> List.of(new NumberedParts.Piece(RangeSet.EMPTY, position, RangeSet.EMPTY)))
                        .toList(),
                processor,
                false);
    }
}
