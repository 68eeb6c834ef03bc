package dev.wireup.supervisor.binding;

import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;

/**
 * What the user says about each rank's CPUs, memory and GPUs. Each node applies it to its own topology.
 *
 * @param reported whether each rank's binding is shown
 */
public record Binding(CpuChoice cpus, Scope scope, Memory memory, Gpus gpus, boolean reported) {
    public static final Binding NONE =
            new Binding(CpuChoice.Simple.UNBOUND, Scope.WHOLE, Memory.INHERITED, Gpus.UNTOUCHED, false);

    /**
     * The GPUs of each rank.
     *
     * @param perRank or -1 to leave the vendors' variables alone
     * @param only the one GPU that every rank gets, or -1
     * @param shared whether a GPU may serve several ranks
     */
    public record Gpus(int perRank, int only, boolean shared) {
        public static final Gpus UNTOUCHED = new Gpus(-1, -1, false);

        boolean areDealt() {
            return perRank >= 0;
        }
    }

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
            boolean optional)
            implements CpuChoice {
        @Override
        public List<BitSet> cpusOf(Topology topology, List<Integer> slots, RangeSet ranks) throws IOException {
            return new CpuAssigner(this, topology).assign(slots);
        }

        @Override
        public void writeTo(PayloadWriter out) {
            domain.writeTo(out.text("rule"));
            target.writeTo(out.number(perDomain));
            out.choice(processor).choice(overload).choice(order).choice(turns).flag(optional);
        }

        static Rule read(PayloadReader in) {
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

    /** For spawned ranks, which may have CPUs and GPUs of their {@code own}. A rankfile says nothing of them. */
    public Binding ofChildren(Optional<Binding> own) {
        if (own.isPresent()) {
            Binding given = own.get();
            return new Binding(
                    given.cpus, scope, memory, given.gpus.areDealt() ? given.gpus : gpus, reported || given.reported);
        }
        return cpus instanceof NumberedParts parts && parts.byRank()
                ? new Binding(CpuChoice.Simple.UNBOUND, scope, memory, gpus, reported)
                : this;
    }

    public boolean choosesCpus() {
        return cpus != CpuChoice.Simple.UNBOUND || scope.confines();
    }

    /** Then the machine need not be looked at. */
    boolean asksForNothing() {
        return !choosesCpus() && memory.nodes().isEmpty() && !gpus.areDealt();
    }

    public void writeTo(PayloadWriter out) {
        cpus.writeTo(out);
        scope.writeTo(out);
        out.choice(memory.mode()).ranges(memory.nodes());
        out.number(gpus.perRank()).number(gpus.only()).flag(gpus.shared()).flag(reported);
    }

    public static Binding read(PayloadReader in) {
        return new Binding(
                CpuChoice.read(in),
                Scope.read(in),
                new Memory(in.choice(Memory.Mode.values()), in.ranges()),
                new Gpus(in.number(), in.number(), in.flag()),
                in.flag());
    }
}
