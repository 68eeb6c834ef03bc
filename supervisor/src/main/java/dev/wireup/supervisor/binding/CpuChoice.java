package dev.wireup.supervisor.binding;

import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.util.BitSet;
import java.util.List;

/** A way to give a machine's ranks their CPUs. It makes places in a fixed order, and slots number those. */
public sealed interface CpuChoice
        permits CpuChoice.Simple, Binding.Rule, ListedCpus, NumberedParts, PinDomains, PinShifts {
    /** The CPUs of the ranks that have these ascending slots, or nothing if they stay unbound. */
    List<BitSet> cpusOf(Topology topology, List<Integer> slots, RangeSet ranks) throws IOException;

    void writeTo(PayloadWriter out);

    static CpuChoice read(PayloadReader in) {
        return switch (in.text()) {
            case "simple" -> in.choice(Simple.values());
            case "rule" -> Binding.Rule.read(in);
            case "listed" -> ListedCpus.read(in);
            case "numbered" -> NumberedParts.read(in);
            case "domains" -> PinDomains.read(in);
            case "shifts" -> PinShifts.read(in);
            default -> throw new MalformedFrame("it sent an unknown binding");
        };
    }

    /** The choices that make no places themselves. */
    enum Simple implements CpuChoice {
        UNBOUND,
        /** The CPUs follow from the rank's GPUs. */
        NEAR_GPUS;

        @Override
        public List<BitSet> cpusOf(Topology topology, List<Integer> slots, RangeSet ranks) {
            return List.of();
        }

        @Override
        public void writeTo(PayloadWriter out) {
            out.text("simple").choice(this);
        }
    }
}
