package dev.wireup.stepd;

import dev.wireup.agent.root.Family;
import dev.wireup.agent.root.NameService;
import dev.wireup.pmix.root.PmixRoot;
import dev.wireup.stepd.embedding.Embedding;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;

/** The root that a step shares with those that it spawns, and that stays until the last of them has ended. */
final class Lineage {
    private final Embedding.Lease<RootService> tree;
    private final Family family;
    private final PmixRoot pmix;
    private int steps;

    /** The first step's host shows what any step logs. */
    Lineage(Embedding.Lease<RootService> tree, NameService names, ClientHost host) throws IOException {
        this.tree = tree;
        family = new Family(names);
        RootService service = tree.service();
        pmix = service.loop()
                .call(() -> new PmixRoot(
                        service.tree(),
                        service.loop(),
                        family,
                        (toStderr, text) -> HostCalls.call("logged", () -> host.logged(toStderr, text))));
    }

    RootService service() {
        return tree.service();
    }

    Family family() {
        return family;
    }

    /** Returns what a step runs when it has ended, which is harmless twice. */
    synchronized Runnable hold() {
        steps++;
        var released = new AtomicBoolean();
        return () -> {
            service().loop().post(pmix::flushLogs);
            if (!released.getAndSet(true) && drop()) {
                tree.release().run();
            }
        };
    }

    private synchronized boolean drop() {
        return --steps == 0;
    }
}
