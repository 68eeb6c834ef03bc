package dev.wireup.node.ranks;

import dev.wireup.node.context.Caller;
import dev.wireup.node.context.Scratch;
import dev.wireup.node.process.ChildTracker;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.NodeHost;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.NodeStep;
import dev.wireup.stepd.StepFailure;
import dev.wireup.stepd.program.Linkage;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** How this machine joins a step. */
public record StepJoiner(
        MpiPlugin plugin, Scratch scratch, Protocols protocols, Mailbox mailbox, ChildTracker children) {
    /** {@code host} is what messages call the machine. */
    public JoinedStep join(String ticket, LaunchSpec launch, String host, RangeSet ranks, Caller caller)
            throws IOException {
        return join(ticket, launch, host, ranks, Protocols.linkagesOf(launch, ranks, caller));
    }

    /** The same, for programs whose files have been read. */
    JoinedStep join(String ticket, LaunchSpec launch, String host, RangeSet ranks, Map<Integer, Linkage> linkages)
            throws IOException {
        var list = new ArrayList<Integer>();
        for (int rank = ranks.lowest(); rank >= 0; rank = ranks.after(rank)) {
            list.add(rank);
        }
        List<Integer> appnums = launch.appnumsOf(ranks);
        NodeSpec spec = protocols.apply(NodeSpec.of(host, list).withAppnums(appnums), launch, linkages);
        // Where PMI is withheld, the port is there so that a rank which speaks it is noticed.
        boolean byPort = launch.wiring().pmiPort() || launch.wiring().protocol() == LaunchSpec.Protocol.PMIX;
        Scratch.Socket socket = byPort ? null : scratch.listen();
        Runnable removeSocket = socket == null ? scratch::remove : socket.remove();
        var pids = new HashMap<Integer, Integer>();
        try {
            NodeStep node = plugin.stepdPrefork(
                    ticket, socket == null ? spec.withPmiPort() : spec.withListener(socket.listener()), hostOf(pids));
            Map<String, String> extra = launch.wiring().protocol() == LaunchSpec.Protocol.LIBPMI
                    ? protocols.libpmiVariables(node.stepdTask(0).variables().getOrDefault("PMI_JOBID", ""), ranks)
                    : Map.of();
            return new JoinedStep(
                    launch,
                    linkages,
                    host,
                    ranks,
                    node,
                    socket == null ? "" : socket.path(),
                    removeSocket,
                    extra,
                    pids);
        } catch (IOException e) {
            removeSocket.run();
            throw e;
        }
    }

    private NodeHost hostOf(Map<Integer, Integer> pids) {
        return new NodeHost() {
            /** The launcher hears it too, and ends the job. */
            @Override
            public void stepFailed(StepFailure failure) {}

            @Override
            public void signalRequested(int localRank, int signal) {
                mailbox.post(() -> children.tree().signalRank(pids.getOrDefault(localRank, 0), signal));
            }
        };
    }
}
