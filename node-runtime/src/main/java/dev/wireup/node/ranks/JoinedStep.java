package dev.wireup.node.ranks;

import dev.wireup.stepd.NodeStep;
import dev.wireup.stepd.program.Linkage;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.tree.RangeSet;
import java.util.Map;

/**
 * One machine's share of a step, which has joined the step.
 *
 * @param linkages by appnum
 * @param socket the path of the agent's listener, or empty if ranks use its port
 * @param extraVariables for every rank, unless the user has set them
 * @param pids by local rank, as the ranks start
 */
public record JoinedStep(
        LaunchSpec launch,
        Map<Integer, Linkage> linkages,
        String host,
        RangeSet ranks,
        NodeStep node,
        String socket,
        Runnable removeSocket,
        Map<String, String> extraVariables,
        Map<Integer, Integer> pids) {
    /** The action runs on any thread. If the ranks can never start it does not, and the step's root ends the job. */
    @SuppressWarnings("FutureReturnValueIgnored") // It never completes with an error.
    void whenReady(Runnable action) {
        node.ready().thenAccept(good -> {
            if (good) {
                action.run();
            }
        });
    }

    String nameOf(int local) {
        return "rank " + node.stepdTask(local).rank() + " on " + host;
    }
}
