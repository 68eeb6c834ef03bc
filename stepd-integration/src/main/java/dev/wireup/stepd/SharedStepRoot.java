package dev.wireup.stepd;

import dev.wireup.agent.root.NameService;
import dev.wireup.agent.root.StepRegistry;
import dev.wireup.agent.step.StepRules;
import dev.wireup.pmix.root.ClientLogs;
import dev.wireup.pmix.root.PmixRoot;
import dev.wireup.stepd.embedding.Embedding;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;

/** The root that a step shares with those that it spawns, and that stays until the last of them has ended. */
final class SharedStepRoot {
    private final Embedding.Lease<RootService> tree;
    private final StepRegistry steps;
    private final ClientLogs logs;
    private int holders;

    /** The first step's embedder shows what any step logs. */
    SharedStepRoot(Embedding.Lease<RootService> tree, NameService names, StepRules rules, ClientHost embedder)
            throws IOException {
        this.tree = tree;
        RootService service = tree.service();
        steps = service.loop()
                .call(() -> new StepRegistry(names, service.tree(), service.rankTimers(), rules.fenceTimeout()));
        logs = new ClientLogs(
                (toStderr, text) -> EmbedderCalls.call("logged", () -> embedder.logged(toStderr, text)),
                service.loop());
        service.loop().post(() -> new PmixRoot(service.tree(), service.loop(), steps, logs));
    }

    RootService service() {
        return tree.service();
    }

    StepRegistry steps() {
        return steps;
    }

    /** Returns what a step runs when it has ended, which is harmless twice. */
    synchronized Runnable hold() {
        holders++;
        var released = new AtomicBoolean();
        return () -> {
            service().loop().post(logs::flush);
            if (!released.getAndSet(true) && drop()) {
                tree.release().run();
            }
        };
    }

    private synchronized boolean drop() {
        return --holders == 0;
    }
}
