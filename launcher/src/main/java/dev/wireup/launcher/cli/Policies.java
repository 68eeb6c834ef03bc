package dev.wireup.launcher.cli;

import dev.wireup.supervisor.binding.Binding;
import dev.wireup.supervisor.binding.Level;
import dev.wireup.supervisor.input.UsageException;
import java.util.List;
import java.util.Optional;

/**
 * What a job's three policies mean together within a node.
 *
 * @param width the processors of each rank, or 0 if that was not said
 * @param hwthreadCpus whether a processor is a hardware thread, and not a core
 */
record Policies(Policy mapBy, Policy rankBy, Policy bindTo, int width, boolean hwthreadCpus, boolean reported) {
    Level processor() {
        return hwthreadCpus ? Level.HWTHREAD : Level.CORE;
    }

    /** The parts that {@code --rank-by} gives a rank in turn. */
    Level turns() {
        return rankBy.level().orElse(mapBy.level().orElse(Level.MACHINE));
    }

    Binding toBinding(boolean oversubscribed, List<Binding.Group> assumed) throws UsageException {
        boolean unbound = bindTo.word().equals("none")
                || (bindTo.level().isEmpty() && mapBy.level().isEmpty() && width == 0);
        boolean ruled = !unbound && bindTo.listed().isEmpty();
        return new Binding(
                ruled ? Optional.of(rule(oversubscribed)) : Optional.empty(), bindTo.listed(), assumed, reported);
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
            return new Binding.Group(bound, bindTo.isGiven() ? bindTo.count() : mapBy.count());
        } else if (bindTo.isGiven() && (!bound.isProcessor() || bindTo.count() > 1)) {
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
        }
        return bindTo.isGiven() || !target.level().isProcessor() ? Binding.Overload.SHARE : Binding.Overload.UNBIND;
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
