package dev.wireup.cluster.daemon;

import dev.wireup.cluster.orders.DaemonEvent;
import dev.wireup.node.posix.Descriptors;
import dev.wireup.node.posix.SystemError;
import dev.wireup.supervisor.threads.Workers;
import dev.wireup.tree.MalformedFrame;
import java.nio.ByteBuffer;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/** A thread that writes the launcher's stdin to the rank that reads it, and asks for more as the rank takes it. */
final class InputReceiver {
    private static final int PIECES_AHEAD = 4;

    private final Descriptors.Ends pipe = Descriptors.pipe();
    private final BlockingQueue<byte[]> pieces = new ArrayBlockingQueue<>(PIECES_AHEAD + 1);
    private final Consumer<DaemonEvent> report;
    private boolean started;

    InputReceiver(Consumer<DaemonEvent> report) throws SystemError {
        this.report = report;
    }

    /** The rank's end. */
    int descriptor() {
        return pipe.reading();
    }

    /** Once the rank has its end. */
    void start() {
        started = true;
        Descriptors.close(pipe.reading());
        Workers.start(this::run);
    }

    /** When the rank has gone. */
    void close() {
        if (started) {
            pieces.clear();
            pieces.offer(new byte[0]);
        } else {
            Descriptors.close(pipe.reading());
            Descriptors.close(pipe.writing());
        }
    }

    void onInput(byte[] piece) {
        if (!pieces.offer(piece)) {
            throw new MalformedFrame("it sent input that was not asked for");
        }
    }

    private void run() {
        try {
            for (int count = 0; count < PIECES_AHEAD; count++) {
                report.accept(DaemonEvent.Simple.WANT_INPUT);
            }
            for (byte[] piece = pieces.take(); piece.length > 0; piece = pieces.take()) {
                Descriptors.write(pipe.writing(), ByteBuffer.wrap(piece));
                report.accept(DaemonEvent.Simple.WANT_INPUT);
            }
        } catch (SystemError | InterruptedException e) {
            LoggerFactory.getLogger(InputReceiver.class).debug("The rank reads no more: {}", e.getMessage());
            // The rank may run on, and other nodes' readers must not wait for it.
            report.accept(DaemonEvent.Simple.INPUT_CLOSED);
        }
        Descriptors.close(pipe.writing());
    }
}
