package dev.wireup.supervisor.binding;

import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.RangeSet;
import java.util.List;
import java.util.Optional;

/**
 * What the command line says about CPUs. Each node applies it to its own topology.
 *
 * @param rule how to work out each rank's CPUs, if they are not {@code listed} and ranks are bound at all
 * @param listed the CPUs of a node's first rank, of its second and so on; or none
 * @param assumed what the launcher counted on its own machine, and took to hold on every host
 * @param reported whether each rank's binding is shown
 */
public record Binding(Optional<Rule> rule, List<RangeSet> listed, List<Group> assumed, boolean reported) {
    public static final Binding NONE = new Binding(Optional.empty(), List.of(), List.of(), false);

    /** So many parts of one kind. */
    public record Group(Level level, int count) {
        private void writeTo(PayloadWriter out) {
            out.choice(level).number(count);
        }

        private static Group read(PayloadReader in) {
            return new Group(in.choice(Level.values()), in.number());
        }
    }

    /** What to do on a machine that has too few processors for its ranks. */
    public enum Overload {
        SHARE,
        REFUSE,
        UNBIND
    }

    /** Which of the places that the ranks take goes to which rank. */
    public enum Order {
        AS_PLACED,
        /** Neighbouring ranks are neighbours in the machine. */
        FILL,
        /** One to each part in turn. */
        IN_TURN
    }

    /**
     * Ranks are spread over domains, and each is bound to a target in or around its domain.
     *
     * @param perDomain how many ranks a domain takes before the next, or 0 for one in turn while it has room
     * @param processor what a rank needs one of, or with a wider target several
     * @param turns the parts for {@link Order#IN_TURN}
     * @param optional whether a machine without such parts leaves its ranks unbound
     */
    public record Rule(
            Group domain,
            int perDomain,
            Group target,
            Level processor,
            Overload overload,
            Order order,
            Level turns,
            boolean optional) {}

    public void writeTo(PayloadWriter out) {
        out.flag(rule.isPresent());
        if (rule.isPresent()) {
            Rule given = rule.get();
            given.domain().writeTo(out);
            given.target().writeTo(out.number(given.perDomain()));
            out.choice(given.processor()).choice(given.overload()).choice(given.order());
            out.choice(given.turns()).flag(given.optional());
        }
        out.list(listed, out::ranges).list(assumed, group -> group.writeTo(out)).flag(reported);
    }

    public static Binding read(PayloadReader in) {
        return new Binding(
                in.flag() ? Optional.of(readRule(in)) : Optional.empty(),
                in.list(in::ranges),
                in.list(() -> Group.read(in)),
                in.flag());
    }

    private static Rule readRule(PayloadReader in) {
        return new Rule(
                Group.read(in),
                in.number(),
                Group.read(in),
                in.choice(Level.values()),
                in.choice(Overload.values()),
                in.choice(Order.values()),
                in.choice(Level.values()),
                in.flag());
    }
}
