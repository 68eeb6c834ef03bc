package dev.wireup.slurm;

import dev.wireup.pmix.node.StepFacts;
import dev.wireup.stepd.ExitStatus;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.NodeStep;
import dev.wireup.stepd.embedding.Embeddings;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;

/** Joins the step for nodes whose tasks had all ended before any other spoke, so that a rank which waits is told. */
final class EndedNodes {
    private EndedNodes() {}

    /** Each line is {@code NODE OFFSET COMPONENT_SIZE RANK:WAIT_STATUS...}. The offset is -1 if it is not known. */
    static void report(List<String> lines, String ticket, NodeChannel channel) throws IOException {
        for (String line : lines) {
            List<String> words = List.of(line.split("[ :]", -1));
            int offset = Integer.parseInt(words.get(1));
            int size = Integer.parseInt(words.get(2));
            if (offset < 0) {
                throw new IOException("Slurm has started no task on " + words.get(0));
            }
            channel.add(new Component(offset, size, List.of(new StepFacts.Program(size, List.of(""), "/", ""))));
            var ranks = new ArrayList<Integer>();
            var statuses = new ArrayList<ExitStatus>();
            for (int at = 3; at < words.size(); at += 2) {
                ranks.add(offset + Integer.parseInt(words.get(at)));
                statuses.add(ExitStatus.fromWaitStatus(Integer.parseInt(words.get(at + 1))));
            }
            report(ticket, NodeSpec.of(words.get(0), ranks), statuses);
        }
    }

    private static void report(String ticket, NodeSpec spec, List<ExitStatus> statuses) throws IOException {
        NodeSpec here = spec.withPmiPort().reachingRootAt(InetAddress.getLoopbackAddress());
        try (NodeStep node = new MpiPlugin().stepdPrefork(ticket, here, failure -> {})) {
            for (int local = 0; local < statuses.size(); local++) {
                node.taskExited(local, statuses.get(local));
            }
        } catch (IOException e) {
            if (!Embeddings.cameTooLate(e)) {
                throw e;
            }
        }
    }
}
