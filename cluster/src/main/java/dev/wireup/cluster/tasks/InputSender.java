package dev.wireup.cluster.tasks;

import dev.wireup.cluster.orders.Order;
import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.Poller;
import dev.wireup.node.posix.SystemError;
import dev.wireup.node.ranks.SharedInput;
import dev.wireup.supervisor.threads.Workers;
import dev.wireup.tree.io.DirectBuffers;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** A thread that sends our stdin to the daemons whose ranks read it, a piece for each that a daemon asks for. */
final class InputSender {
    private final int stdin;
    private final BiConsumer<Integer, Order> send;
    private final Consumer<SystemError> onError;
    private final Poller poller = new Poller();
    private final SharedInput input;
    /** By member: how many pieces it has asked for and not had. */
    private final Map<Integer, Integer> wanted = new HashMap<>();

    private boolean stopped;

    InputSender(int stdin, List<Integer> members, BiConsumer<Integer, Order> send, Consumer<SystemError> onError)
            throws SystemError {
        this.onError = onError;
        this.stdin = Descriptors.copy(stdin);
        this.send = send;
        input = new SharedInput(members);
        members.forEach(member -> wanted.put(member, 0));
        Workers.start(this::run);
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
        while (!stopped && !(wanted.values().stream().anyMatch(count -> count > 0) && input.hasRoom())) {
            wait();
        }
        return !stopped;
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
