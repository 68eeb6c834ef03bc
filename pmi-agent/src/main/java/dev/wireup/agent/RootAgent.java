package dev.wireup.agent;

import dev.wireup.agent.root.RootCore;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.agent.step.StepRules;
import dev.wireup.tree.io.Waits;
import dev.wireup.tree.link.Entropy;
import dev.wireup.tree.site.RootSite;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;

/** A step's root, on the thread of its tree's root. Any thread may call it. */
public final class RootAgent {
    private final RootSite site;
    private final RootCore core;
    private final Ticket ticket;
    private final CountDownLatch ended = new CountDownLatch(1);

    private RootAgent(RootSite site, StepIdentity step, StepRules rules, Consumer<Failure> onFailure) {
        this.site = site;
        core = new RootCore(step, rules, site.tree(), site.rankTimers(), new RootCore.Observer() {
            @Override
            public void onFailed(Failure failure) {
                onFailure.accept(failure);
            }

            @Override
            public void onEnded() {
                ended.countDown();
            }
        });
        site.loop().onCrash(error -> core.fail(Failure.ofStep("the PMI agent failed: " + error)));
        ticket = new Ticket(step, site.address(), site.secret());
    }

    /** Returns once nodes can join. {@code onFailure} runs on the agent thread, at most once. */
    public static RootAgent start(RootSite site, int size, StepRules rules, Consumer<Failure> onFailure)
            throws IOException {
        // MPICH 5 names shared memory after the kvsname, so it must not repeat even after a crash.
        var step = new StepIdentity(site.nextStepId(), "wireup-" + Entropy.hex(8), size);
        return site.loop().call(() -> new RootAgent(site, step, rules, onFailure));
    }

    public Ticket ticket() {
        return ticket;
    }

    /** Waits for the step to end, fails it if it has not by then, and returns its failure if it has one. */
    public Optional<Failure> conclude(Duration timeout) {
        if (!site.loop().isCurrentThread()) {
            Waits.latch(ended, timeout);
        }
        try {
            return site.loop().call(core::conclude);
        } catch (IOException e) {
            return Optional.of(Failure.ofStep(String.valueOf(e.getMessage())));
        }
    }
}
