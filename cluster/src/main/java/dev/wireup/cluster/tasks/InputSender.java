package dev.wireup.cluster.tasks;

import dev.wireup.cluster.orders.Order;
import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.Poller;
import dev.wireup.node.posix.SystemError;
import dev.wireup.supervisor.threads.Workers;
import dev.wireup.tree.io.DirectBuffers;
import java.nio.ByteBuffer;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;

/** A thread that sends our stdin to the daemon whose rank reads it, a piece for each that the daemon asks for. */
final class InputSender {
    private static final int PIECE_BYTES = 64 << 10;

    private final int stdin;
    private final Consumer<Order> send;
    private final Consumer<SystemError> onError;
    private final Poller poller = new Poller();
    private final Semaphore wanted = new Semaphore(0);
    private volatile boolean stopped;

    InputSender(int stdin, Consumer<Order> send, Consumer<SystemError> onError) throws SystemError {
        this.onError = onError;
        this.stdin = Descriptors.copy(stdin);
        this.send = send;
        Workers.start(this::run);
    }

    void onWanted() {
        wanted.release();
    }

    /** Closes our copy of stdin, so that the front end stops taking what the user types. Harmless twice. */
    void stop() {
        stopped = true;
        wanted.release();
        poller.wake();
    }

    private void run() {
        ByteBuffer buffer = DirectBuffers.take();
        try {
            pass(buffer);
        } finally {
            DirectBuffers.give(buffer);
            poller.close();
            Descriptors.close(stdin);
        }
    }

    private void pass(ByteBuffer buffer) {
        boolean waitable = poller.addIfWaitable(stdin);
        try {
            for (wanted.acquireUninterruptibly(); !stopped; wanted.acquireUninterruptibly()) {
                int count = Descriptors.NOTHING_YET;
                while (count == Descriptors.NOTHING_YET && !stopped) {
                    boolean ready = !waitable || !poller.await(-1).isEmpty();
                    count = ready
                            ? Descriptors.read(stdin, buffer.clear().limit(PIECE_BYTES))
                            : Descriptors.NOTHING_YET;
                }
                if (count <= 0) {
                    break;
                }
                byte[] piece = new byte[count];
                buffer.get(0, piece);
                send.accept(new Order.Input(piece));
            }
        } catch (SystemError e) {
            // nohup leaves a stdin that cannot be read at all, and the rank may never try.
            if (e.errno() != SystemError.EBADF) {
                onError.accept(e);
                return;
            }
        }
        send.accept(new Order.Input(new byte[0]));
    }
}
