package dev.wireup.launcher.cluster;

import dev.wireup.launcher.orders.Order;
import dev.wireup.stepd.posix.Descriptors;
import dev.wireup.stepd.posix.Poller;
import dev.wireup.stepd.posix.SystemError;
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
        this.stdin = stdin;
        this.send = send;
        var thread = new Thread(this::run, "wireup-stdin");
        thread.setDaemon(true);
        thread.start();
    }

    void onWanted() {
        wanted.release();
    }

    /** Closes our stdin, so that the front end stops taking what the user types. Harmless twice. */
    void stop() {
        stopped = true;
        wanted.release();
        poller.wake();
    }

    private void run() {
        boolean waitable = poller.addIfWaitable(stdin);
        ByteBuffer buffer = ByteBuffer.allocateDirect(PIECE_BYTES);
        try {
            for (wanted.acquireUninterruptibly(); !stopped; wanted.acquireUninterruptibly()) {
                int count = Descriptors.NOTHING_YET;
                while (count == Descriptors.NOTHING_YET && !stopped) {
                    boolean ready = !waitable || !poller.await(-1).isEmpty();
                    count = ready ? Descriptors.read(stdin, buffer.clear()) : Descriptors.NOTHING_YET;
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
        Descriptors.close(stdin);
    }
}
