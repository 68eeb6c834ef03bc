package dev.wireup.launcher.node;

import dev.wireup.launcher.cli.Work;
import dev.wireup.launcher.frontend.Scratch;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.NodeStep;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.util.ArrayList;

/** One machine's share of a step, which has joined the step and has yet to start. */
public record Share(Work work, String host, RangeSet ranks, NodeStep node, Runnable removeSocket) {
    /** {@code host} is what messages call the machine. */
    public static Share join(MpiPlugin plugin, String ticket, Work work, String host, RangeSet ranks, Scratch scratch)
            throws IOException {
        var list = new ArrayList<Integer>();
        for (int rank = ranks.lowest(); rank >= 0; rank = ranks.after(rank)) {
            list.add(rank);
        }
        NodeSpec spec = NodeSpec.of(host, list).withAppnums(work.appnumsOf(ranks));
        if (work.pmiPort()) {
            return new Share(
                    work, host, ranks, plugin.stepdPrefork(ticket, spec.withPmiPort(), failure -> {}), scratch::remove);
        }
        Scratch.Socket socket = scratch.listen();
        try {
            return new Share(
                    work,
                    host,
                    ranks,
                    plugin.stepdPrefork(ticket, spec.withListener(socket.listener()), failure -> {}),
                    socket.remove());
        } catch (IOException e) {
            socket.remove().run();
            throw e;
        }
    }

    String named(int rank) {
        return "rank " + rank + " on " + host;
    }
}
