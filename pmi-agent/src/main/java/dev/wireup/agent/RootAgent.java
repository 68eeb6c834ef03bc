package dev.wireup.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.agent.root.RootCore;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.tree.Link;
import dev.wireup.tree.TreeRoot;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.io.Waits;
import dev.wireup.tree.link.Entropy;
import dev.wireup.tree.link.TreeListener;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;

/** A step's root on an agent thread, with the tree's listen socket. Any thread may call it. */
public final class RootAgent {
    private final EventLoop loop;
    private final TreeRoot tree = new TreeRoot();
    private final RootCore core;
    private final Ticket ticket;
    private final CountDownLatch ended = new CountDownLatch(1);

    private RootAgent(
            EventLoop loop, StepIdentity step, InetAddress address, Duration joinTimeout, Consumer<Failure> onFailure)
            throws IOException {
        this.loop = loop;
        core = new RootCore(step, tree, loop, joinTimeout, new RootCore.Observer() {
            @Override
            public void onFailed(Failure failure) {
                onFailure.accept(failure);
            }

            @Override
            public void onEnded() {
                ended.countDown();
            }
        });
        loop.onCrash(error -> core.fail(Failure.ofStep("the PMI agent failed: " + error)));
        String secret = Entropy.hex(32);
        int port = TreeListener.listen(loop, address, secret.getBytes(UTF_8), tree::adopt);
        ticket = new Ticket(step, new InetSocketAddress(address, port), secret);
    }

    /** Returns once nodes can join. {@code onFailure} runs on the agent thread, at most once. */
    public static RootAgent start(int size, InetAddress address, Duration joinTimeout, Consumer<Failure> onFailure)
            throws IOException {
        // MPICH 5 names shared memory after the kvsname, so it must not repeat even after a crash.
        var step = new StepIdentity(0, "wireup-" + Entropy.hex(8), size);
        EventLoop loop = EventLoop.start("wireup-agent-" + step.name());
        try {
            return loop.call(() -> new RootAgent(loop, step, address, joinTimeout, onFailure));
        } catch (IOException | RuntimeException e) {
            loop.stop();
            throw e;
        }
    }

    public Ticket ticket() {
        return ticket;
    }

    /** Waits for the step to end, fails it if it has not by then, and returns its failure if it has one. */
    public Optional<Failure> conclude(Duration timeout) {
        if (!loop.isCurrentThread()) {
            Waits.latch(ended, timeout);
        }
        try {
            return loop.call(core::conclude);
        } catch (IOException e) {
            return Optional.of(Failure.ofStep(String.valueOf(e.getMessage())));
        }
    }

    /** Closes the tree and joins the thread. Nodes that share the thread must have stopped. */
    public void stop() {
        loop.stop();
    }

    EventLoop loop() {
        return loop;
    }

    Link.Receiver adopt(Link link) {
        return tree.adopt(link);
    }
}
