package dev.wireup.harness.product;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.atomic.AtomicBoolean;

/** Passes connections on from one port of loopback to another, and keeps what it sees. */
final class Relay implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 10, InetAddress.getLoopbackAddress());
    private final StringBuffer seen = new StringBuffer();
    private final AtomicBoolean spoilsUp = new AtomicBoolean();
    private final AtomicBoolean spoilsDown = new AtomicBoolean();

    Relay(int target) throws IOException {
        start(() -> {
            while (!listener.isClosed()) {
                acceptOne(target);
            }
        });
    }

    int port() {
        return listener.getLocalPort();
    }

    String seen() {
        return seen.toString();
    }

    /** Flips a bit of what next goes to the target, or comes from it. */
    void spoilOnce(boolean toTarget) {
        (toTarget ? spoilsUp : spoilsDown).set(true);
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }

    private void acceptOne(int target) {
        try {
            Socket client = listener.accept();
            start(() -> serve(client, target));
        } catch (IOException closed) {
            return;
        }
    }

    private void serve(Socket client, int target) {
        try (client;
                var server = new Socket(InetAddress.getLoopbackAddress(), target)) {
            Thread up = start(() -> copy(client, server, spoilsUp));
            copy(server, client, spoilsDown);
            up.join();
        } catch (IOException | InterruptedException notListeningYet) {
            return;
        }
    }

    private void copy(Socket from, Socket to, AtomicBoolean spoils) {
        byte[] bytes = new byte[1 << 16];
        try {
            try {
                for (int count; (count = from.getInputStream().read(bytes)) > 0; ) {
                    seen.append(new String(bytes, 0, count, ISO_8859_1));
                    bytes[count - 1] ^= (byte) (spoils.getAndSet(false) ? 1 : 0);
                    to.getOutputStream().write(bytes, 0, count);
                }
            } finally {
                to.shutdownOutput();
            }
        } catch (IOException ended) {
            return;
        }
    }

    private static Thread start(Runnable work) {
        var thread = new Thread(work);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
