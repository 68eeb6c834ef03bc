package dev.wireup.stepd;

import static java.util.Objects.requireNonNull;

import dev.wireup.agent.RootAgent;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A step, as seen by whoever asked for it. Any thread may call it. */
public final class ClientStep implements AutoCloseable {
    private final RootAgent root;
    private final Runnable release;
    private final AtomicReference<@Nullable StepOutcome> outcome = new AtomicReference<>();

    ClientStep(RootAgent root, Runnable release) {
        this.root = root;
        this.release = release;
    }

    /**
     * What the embedder carries to each node's {@link MpiPlugin#stepdPrefork}. It holds the step's secret: keep it off
     * command lines and out of logs and the tasks' environment.
     */
    public String ticket() {
        return root.ticket().encode();
    }

    /**
     * Waits until every task's exit has been reported, and fails the step if that takes longer than {@code timeout}.
     * Then it closes the nodes that the same plugin started, and the root, and joins the agent's thread. Later calls
     * return the same outcome.
     */
    public StepOutcome fini(Duration timeout) {
        if (outcome.get() == null) {
            outcome.compareAndSet(null, new StepOutcome(root.conclude(timeout).map(StepFailure::new)));
        }
        release.run();
        return requireNonNull(outcome.get());
    }

    String name() {
        return root.ticket().step().name();
    }

    /** {@link #fini} without waiting. */
    @Override
    public void close() {
        fini(Duration.ZERO);
    }
}
