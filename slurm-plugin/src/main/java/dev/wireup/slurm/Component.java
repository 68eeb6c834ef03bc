package dev.wireup.slurm;

import dev.wireup.pmix.node.StepFacts;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import java.util.List;

/**
 * What stands between the colons of a heterogeneous step, or else a whole step.
 *
 * @param offset its first rank
 * @param programs several under {@code --multi-prog}
 */
record Component(int offset, int size, List<StepFacts.Program> programs) {
    static Component read(PayloadReader in) {
        return new Component(
                in.number(),
                in.number(),
                in.list(() -> new StepFacts.Program(in.number(), in.list(in::text), in.text(), "")));
    }

    PayloadWriter writeTo(PayloadWriter out) {
        return out.number(offset)
                .number(size)
                .list(
                        programs,
                        program -> out.number(program.ranks())
                                .list(program.command(), out::text)
                                .text(program.directory()));
    }
}
