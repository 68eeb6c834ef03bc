package dev.wireup.stepd;

import dev.wireup.agent.NodeAgent;
import dev.wireup.agent.node.LocalRank;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.pmix.node.Namespace;
import dev.wireup.pmix.node.StepFacts;
import dev.wireup.stepd.program.OpenMpiVariables;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.service.MemberService;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Gives a node's tasks the variables that lead to a PMIx server, or to a {@link MissingPmix} if there can be none, and
 * then lets them start.
 */
final class PmixOffer {
    private final StepIdentity step;
    private final NodeSpec spec;
    private final NodeAgent agent;
    private final EventLoop loop;
    private final List<LocalRank> ranks;
    private final List<TaskSetup> tasks;
    private final CompletableFuture<Boolean> ready;
    private @Nullable NodePmix pmix;
    private volatile @Nullable MissingPmix missingPmix;

    /** {@code ready} is that of {@link NodeStep#ready}, which a failure of the step may complete first. */
    PmixOffer(
            StepIdentity step,
            NodeSpec spec,
            NodeAgent agent,
            EventLoop loop,
            List<LocalRank> ranks,
            List<TaskSetup> tasks,
            CompletableFuture<Boolean> ready) {
        this.step = step;
        this.spec = spec;
        this.agent = agent;
        this.loop = loop;
        this.ranks = ranks;
        this.tasks = tasks;
        this.ready = ready;
    }

    void begin(MemberService service, NodePmix.Servers servers, NodeHost embedder, StepFacts facts) {
        if (!spec.pmix().withheldBecause().isEmpty()) {
            withoutPmix(spec.pmix().withheldBecause());
        } else if (spec.pmix().offered()) {
            offerPmix(service, servers, embedder, facts);
        }
    }

    /** Harmless twice. */
    void close() {
        if (pmix != null) {
            pmix.close();
        }
        MissingPmix missing = missingPmix;
        if (missing != null) {
            missing.close();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The action deals with the error.
    private void offerPmix(MemberService service, NodePmix.Servers servers, NodeHost embedder, StepFacts facts) {
        Consumer<Throwable> onError = error -> loop.post(() -> withoutPmix(String.valueOf(error.getMessage())));
        BiConsumer<Integer, Integer> signals =
                (local, signal) -> EmbedderCalls.call("signalRequested", () -> embedder.signalRequested(local, signal));
        try {
            Function<String, Namespace> namespace =
                    folder -> new Namespace(step, agent.core(), ranks, facts, folder, signals);
            var offered = new NodePmix(service, servers, spec.name(), namespace, step.name());
            pmix = offered;
            offered.variables.whenComplete((variables, error) -> {
                if (error != null) {
                    onError.accept(error);
                } else if (!ready.isDone()) {
                    withPmix(variables, offered.defaults(tasks.size()));
                }
            });
        } catch (IOException e) {
            onError.accept(e);
        }
    }

    private void withPmix(List<Map<String, String>> variables, Map<String, String> defaults) {
        for (int local = 0; local < tasks.size(); local++) {
            TaskSetup task = tasks.get(local);
            task.add(variables.get(local));
            task.add(OpenMpiVariables.NO_GUESSING);
            task.setDefaults(defaults);
        }
        ready.complete(true);
    }

    /** For a step that was offered PMIx it runs on the agent's thread, after any failure of the step's own. */
    private void withoutPmix(String reason) {
        if (spec.pmix().offered() && ready.isDone()) {
            return;
        } else if (spec.pmix().required()) {
            agent.report("the program needs PMIx, and on " + spec.name() + " " + reason);
        } else if (step.size() > 1) {
            try {
                var missing = new MissingPmix(loop, agent, ranks, spec.name(), reason);
                missingPmix = missing;
                tasks.forEach(task -> task.add(missing.variables()));
            } catch (IOException e) {
                // With no loopback, no rank can reach a server either.
                LoggerFactory.getLogger(NodeStep.class).warn("Cannot watch for clients of PMIx: {}", e.getMessage());
            }
        }
        ready.complete(!spec.pmix().required());
    }
}
