package dev.wireup.agent;

import dev.wireup.agent.root.RootCore;
import dev.wireup.agent.root.StepRegistry;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.SpawnContext;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.agent.step.StepRules;
import dev.wireup.tree.Timers;
import dev.wireup.tree.io.Waits;
import dev.wireup.tree.link.Entropy;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;

/** A step's root, on the thread of its tree's root. Any thread may call it. */
public final class RootAgent {
    private final RootService service;
    private final RootCore core;
    private final Ticket ticket;
    private final CountDownLatch ended = new CountDownLatch(1);
    private final Runnable unwatchCrashes;

    /** What the embedder says about its step. The observer is called on the agent thread. */
    public record Step(
            int size, StepRules rules, SpawnContext spawnContext, StepRegistry steps, RootCore.Observer observer) {}

    private RootAgent(RootService service, StepIdentity identity, Step step) {
        this.service = service;
        Timers timers = service.rankTimers();
        core = new RootCore(identity, step.rules, step.spawnContext, step.steps, service.tree(), timers, step.observer);
        core.whenEnded(ended::countDown);
        unwatchCrashes = service.loop().onCrash(error -> core.fail(Failure.ofStep("the PMI agent failed: " + error)));
        ticket = new Ticket(identity, service.address(), service.secret());
    }

    /** Returns once nodes can join. */
    public static RootAgent start(RootService service, Step step) throws IOException {
        // MPICH 5 names shared memory after the kvsname, so it must not repeat even after a crash.
        int id = service.nextStepId();
        var identity = new StepIdentity(id, service.nameOfStep(id).orElse("wireup-" + Entropy.hex(8)), step.size());
        return service.loop().call(() -> new RootAgent(service, identity, step));
    }

    /** Agent thread only. */
    public RootCore core() {
        return core;
    }

    public Ticket ticket() {
        return ticket;
    }

    /** Waits for the step to end, fails it if it has not by then, and returns its failure if it has one. */
    public Optional<Failure> conclude(Duration timeout) {
        if (!service.loop().isCurrentThread()) {
            Waits.latch(ended, timeout);
        }
        try {
            return service.loop().call(core::conclude);
        } catch (IOException e) {
            return Optional.of(Failure.ofStep(String.valueOf(e.getMessage())));
        }
    }

    /** Leaves nothing of the step on a tree that goes on. Harmless twice. */
    public void close() {
        unwatchCrashes.run();
        service.loop().post(core::close);
    }
}
