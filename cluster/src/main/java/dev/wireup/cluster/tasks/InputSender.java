package dev.wireup.cluster.tasks;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.wireup.cluster.orders.DaemonChannel;
import dev.wireup.cluster.orders.Order;
import dev.wireup.node.context.Caller;
import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.Poller;
import dev.wireup.node.posix.SystemError;
import dev.wireup.node.process.JobControl;
import dev.wireup.node.ranks.SharedInput;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.threads.Workers;
import dev.wireup.tree.io.DirectBuffers;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** A thread that sends our stdin to the daemons whose ranks read it, a piece for each that a daemon asks for. */
final class InputSender {
    private final int stdin;
    private final BiConsumer<Integer, Order> send;
    private final Consumer<SystemError> onError;
    private final IntConsumer onLagging;
    private final Poller poller = new Poller();
    private final SharedInput input;
    /** By member: how many pieces it has asked for and not had. */
    private final Map<Integer, Integer> wanted = new HashMap<>();

    private boolean stopped;
    private boolean warned;

    private InputSender(
            int stdin,
            List<Integer> members,
            BiConsumer<Integer, Order> send,
            Consumer<SystemError> onError,
            IntConsumer onLagging)
            throws SystemError {
        this.onError = onError;
        this.onLagging = onLagging;
        this.stdin = Descriptors.copy(stdin);
        this.send = send;
        input = new SharedInput(members);
        members.forEach(member -> wanted.put(member, 0));
        Workers.start(this::run);
    }

    /** Null if no rank reads stdin. */
    static @Nullable InputSender open(
            JobSpec spec, Caller caller, DaemonChannel daemons, JobControl control, Consumer<String> warn)
            throws SystemError {
        var readers = new ArrayList<Integer>();
        for (int member = 1; member <= spec.cluster().nodes().size(); member++) {
            if (spec.cluster()
                    .nodes()
                    .get(member - 1)
                    .ranks()
                    .intersects(spec.launch().stdinRanks())) {
                readers.add(member);
            }
        }
        Consumer<SystemError> onError = error -> {
            String message = "cannot read stdin on " + caller.host() + ": " + error.getMessage();
            control.mailbox().post(() -> control.termination().fail(Termination.FAILURE, message));
        };
        IntConsumer onLagging = member -> warn.accept(SharedInput.warningAbout(
                "the ranks on " + spec.cluster().hostOf(member).name()));
        return readers.isEmpty()
                ? null
                : new InputSender(caller.streams().stdin(), readers, daemons::send, onError, onLagging);
    }

    synchronized void onWanted(int member) {
        wanted.computeIfPresent(member, (same, count) -> sendTo(member, count + 1));
        notifyAll();
    }

    /** None of the member's ranks reads any more. */
    synchronized void onClosed(int member) {
        input.drop(member);
        wanted.remove(member);
        notifyAll();
        if (wanted.isEmpty()) {
            stop();
        }
    }

    /** Closes our copy of stdin, so that the front end stops taking what the user types. Harmless twice. */
    synchronized void stop() {
        stopped = true;
        notifyAll();
        poller.wake();
    }

    private void run() {
        ByteBuffer buffer = DirectBuffers.take();
        try {
            boolean waitable = poller.addIfWaitable(stdin);
            for (boolean ended = false; !ended && awaitWanted(); ) {
                byte[] piece = !waitable || !poller.await(-1).isEmpty() ? SharedInput.read(stdin, buffer) : null;
                if (piece != null) {
                    add(piece);
                    ended = piece.length == 0;
                }
            }
        } catch (SystemError e) {
            onError.accept(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            DirectBuffers.give(buffer);
            poller.close();
            Descriptors.close(stdin);
        }
    }

    /** Returns false once stopped. */
    private synchronized boolean awaitWanted() throws InterruptedException {
        while (!stopped && !(isWanted() && input.hasRoom())) {
            int laggard = isWanted() && !warned ? input.laggard() : -1;
            long start = System.nanoTime();
            wait(laggard < 0 ? 0 : SharedInput.PATIENCE_MILLIS);
            if (laggard >= 0
                    && !stopped
                    && System.nanoTime() - start >= MILLISECONDS.toNanos(SharedInput.PATIENCE_MILLIS)) {
                warned = true;
                onLagging.accept(laggard);
            }
        }
        return !stopped;
    }

    private boolean isWanted() {
        return wanted.values().stream().anyMatch(count -> count > 0);
    }

    private synchronized void add(byte[] piece) {
        input.add(piece);
        wanted.replaceAll(this::sendTo);
    }

    /** Sends up to so many pieces, and returns how many were not there. */
    private int sendTo(int member, int count) {
        for (int left = count; left > 0; left--) {
            byte[] piece = input.take(member);
            if (piece == null) {
                return left;
            }
            send.accept(member, new Order.Input(piece));
        }
        return 0;
    }
}
