package dev.wireup.launcher.node;

import dev.wireup.launcher.cli.Work;
import dev.wireup.launcher.frontend.Scratch;
import dev.wireup.launcher.output.Tap;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * One machine's share of a job.
 *
 * @param host what messages call the machine
 * @param taps for each rank in order, how its output is read
 */
public record Share(Work work, String host, RangeSet ranks, List<List<Tap>> taps) {
    /** How the ranks reach their agent. */
    public static NodeSpec nodeSpec(Work work, String host, RangeSet ranks, Scratch scratch) throws IOException {
        var list = new ArrayList<Integer>();
        for (int rank = ranks.lowest(); rank >= 0; rank = ranks.after(rank)) {
            list.add(rank);
        }
        NodeSpec plain = NodeSpec.of(host, list).withAppnums(work.appnumsOf(ranks));
        return work.pmiPort() ? plain.withPmiPort() : plain.withListener(scratch.listen());
    }
}
