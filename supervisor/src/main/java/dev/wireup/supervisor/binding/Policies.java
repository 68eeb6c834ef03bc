package dev.wireup.supervisor.binding;

import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.tree.RangeSet;
import java.util.ArrayList;
import java.util.Optional;

/**
 * What a job's three policies mean together within a node.
 *
 * @param width the processors of each rank, or 0 if that was not said
 * @param hwthreadCpus whether a processor is a hardware thread, and not a core
 */
public record Policies(Policy mapBy, Policy rankBy, Policy bindTo, int width, boolean hwthreadCpus) {
    public Level processor() {
        return hwthreadCpus ? Level.HWTHREAD : Level.CORE;
    }

    /** The parts that {@code --rank-by} gives a rank in turn. */
    public Level turns() {
        return rankBy.level().orElse(mapBy.level().orElse(Level.MACHINE));
    }

    public Policies with(Policy map, Policy rank, Policy bind) {
        return new Policies(map, rank, bind, width, hwthreadCpus);
    }

    /** Whether they say what ranks are bound to, if only that it is nothing. */
    public boolean decideCpus() {
        return !bindTo.word().isEmpty()
                || mapBy.level().isPresent()
                || mapBy.word().equals("gpu")
                || width > 0;
    }

    public CpuChoice toCpus(boolean oversubscribed) throws UsageException {
        if (!decideCpus() || bindTo.word().equals("none") || bindTo.word().equals("cpu-list")) {
            return CpuChoice.Simple.UNBOUND;
        } else if (byGpu().isPresent()) {
            return CpuChoice.Simple.NEAR_GPUS;
        } else if (!bindTo.word().equals("user")) {
            return rule(oversubscribed);
        }
        if (width > 0) {
            throw new UsageException(
                    "PE=" + width + " contradicts " + bindTo.setting().shown() + "; leave one out");
        }
        // Commas part the ranks, and + and - join one rank's CPUs.
        var sets = new ArrayList<RangeSet>();
        String source = bindTo.setting().source();
        for (String set : bindTo.operand().split(",", -1)) {
            sets.add(RangeSet.of(CpuLists.numbers(source + " user", set.replace('+', ','))));
        }
        return new ListedCpus(source, sets, false);
    }

    /** {@code perRank} is what {@code -gpus-per-proc} says, or -1. */
    public Binding.Gpus toGpus(int perRank, boolean oversubscribed) throws UsageException {
        boolean shared = oversubscribed || bindTo.has("overload-allowed");
        Optional<Policy> policy = byGpu();
        if (policy.isEmpty()) {
            return perRank < 0 ? Binding.Gpus.UNTOUCHED : new Binding.Gpus(perRank, -1, shared);
        }
        Policy gpu = policy.get();
        if (perRank >= 0
                && perRank != gpu.count()
                && (gpu.count() > 1 || !gpu.operand().isEmpty())) {
            throw new UsageException(gpu.setting().shown() + " contradicts -gpus-per-proc " + perRank);
        }
        int only =
                gpu.operand().isEmpty() ? -1 : Values.count(gpu.setting().source(), gpu.operand(), 0, Policy.MAX_CPUS);
        return new Binding.Gpus(perRank < 0 ? gpu.count() : perRank, only, shared || only >= 0);
    }

    /** The policy that asks for GPUs. As in Hydra, the other may only agree. */
    private Optional<Policy> byGpu() throws UsageException {
        boolean bound = bindTo.word().equals("gpu");
        if (!bound && !mapBy.word().equals("gpu")) {
            return Optional.empty();
        } else if (width > 0 || mapBy.level().isPresent() || (!bound && bindTo.isNamed())) {
            throw UsageException.unsupported(
                    (bound ? bindTo : mapBy).setting().shown() + " beside a policy for other parts",
                    "with -gpus-per-proc in its place, each rank gets the GPUs that are nearest to its CPUs");
        }
        return Optional.of(bound ? bindTo : mapBy);
    }

    private Binding.Rule rule(boolean oversubscribed) throws UsageException {
        Binding.Group target = target();
        Level mapped = mapBy.level().orElse(target.level());
        // A part that cannot hold a wide target says no more than "one after the other".
        boolean followsTarget = mapBy.level().isEmpty()
                || (target.count() > mapBy.count() && mapped.compareTo(target.level()) <= 0 && mapBy.perPart() == 0);
        Binding.Group domain = followsTarget ? target : new Binding.Group(mapped, mapBy.count());
        Level smallest = domain.level().compareTo(target.level()) < 0 ? domain.level() : target.level();
        return new Binding.Rule(
                domain,
                followsTarget ? 0 : mapBy.perPart(),
                target,
                smallest.isProcessor() ? smallest : processor(),
                overload(target, oversubscribed),
                order(),
                turns(),
                bindTo.has("if-supported"));
    }

    /** With no {@code --bind-to}, Open MPI binds a rank to what it was mapped to. */
    private Binding.Group target() throws UsageException {
        Level bound = bindTo.level().orElse(mapBy.level().orElse(Level.CORE));
        if (width == 0) {
            return new Binding.Group(bound, bindTo.level().isPresent() ? bindTo.count() : mapBy.count());
        } else if (bindTo.isNamed() && (!bound.isProcessor() || bindTo.count() > 1)) {
            throw new UsageException("PE=" + width + " binds each rank to cores or hwthreads, which "
                    + bindTo.setting().shown() + " contradicts; leave one out");
        }
        return new Binding.Group(bound == Level.HWTHREAD ? bound : processor(), width);
    }

    /** Hydra shares processors where Open MPI refuses, so only what Hydra has no word for is refused. */
    private Binding.Overload overload(Binding.Group target, boolean oversubscribed) {
        if (bindTo.has("no-overload")) {
            return Binding.Overload.REFUSE;
        } else if (width > 0) {
            return oversubscribed || bindTo.has("overload-allowed") ? Binding.Overload.SHARE : Binding.Overload.REFUSE;
        } else if (bindTo.has(Policy.BY_DEFAULT) && !bindTo.has("overload-allowed")) {
            return Binding.Overload.UNBIND;
        }
        return bindTo.isNamed() || !target.level().isProcessor() ? Binding.Overload.SHARE : Binding.Overload.UNBIND;
    }

    private Binding.Order order() {
        if (rankBy.word().equals("fill") || rankBy.has("fill")) {
            return Binding.Order.FILL;
        }
        return rankBy.level().isPresent() || rankBy.word().equals("span")
                ? Binding.Order.IN_TURN
                : Binding.Order.AS_PLACED;
    }
}
