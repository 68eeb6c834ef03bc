package dev.wireup.cluster.start;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.supervisor.hosts.Endpoint;
import dev.wireup.supervisor.spec.SharedSecret;
import dev.wireup.supervisor.spec.Version;
import dev.wireup.tree.Link;
import dev.wireup.tree.Network;
import dev.wireup.tree.Timers;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.io.Waits;
import dev.wireup.tree.link.TcpNetwork;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** {@code wireup daemon}: finds an mpiexec that may not be there yet, under a name that may not resolve yet. */
public final class LauncherDialer {
    private static final long FIRST_PAUSE_MILLIS = 100;
    private static final long LONGEST_PAUSE_MILLIS = 1000;
    private static final Duration DIAL_PATIENCE = Duration.ofSeconds(5);

    private LauncherDialer() {}

    /** Returns once mpiexec has proved the secret. */
    public static DaemonJoinInfo awaitLauncher(Endpoint endpoint, SharedSecret secret, String name, Duration timeout)
            throws IOException, InterruptedException {
        long deadline = System.nanoTime() + timeout.toNanos();
        EventLoop loop = EventLoop.start("wireup-dialer");
        try {
            for (long pause = FIRST_PAUSE_MILLIS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
                Optional<InetSocketAddress> found;
                try {
                    found = dial(loop, endpoint.resolveUncached(), secret.key());
                } catch (IOException e) {
                    if (System.nanoTime() - deadline > 0) {
                        String why = e instanceof UnknownHostException ? "the name does not resolve" : e.getMessage();
                        throw new IOException(
                                "cannot reach mpiexec at " + endpoint + " within " + Timers.describe(timeout) + ": "
                                        + why,
                                e);
                    }
                    Thread.sleep(pause);
                    continue;
                }
                InetSocketAddress address = found.orElseThrow(() ->
                        new IOException("wrong secret: the mpiexec at " + endpoint + " has another than the one in "
                                + secret + ", or is not of version " + Version.withBuild()));
                return new DaemonJoinInfo(secret.key(), name, List.of(address), DIAL_PATIENCE);
            }
        } finally {
            loop.stop();
        }
    }

    /** Empty if what answers has another secret. A link that never registers leaves no trace at the root. */
    private static Optional<InetSocketAddress> dial(EventLoop loop, List<InetSocketAddress> addresses, String key)
            throws IOException {
        var found = new CompletableFuture<Optional<InetSocketAddress>>();
        var network = new TcpNetwork(loop, addresses, key.getBytes(UTF_8));
        loop.post(() -> network.dialRoot(DIAL_PATIENCE, new Network.Outcome() {
            @Override
            public Link.Receiver onConnected(Link link) {
                link.close();
                found.complete(Optional.of(network.root()));
                return Link.Receiver.DEAF;
            }

            @Override
            public void onFailed(String reason) {
                found.completeExceptionally(new IOException(reason));
            }

            @Override
            public void onWrongSecret(String reason) {
                found.complete(Optional.empty());
            }
        }));
        return Waits.result(found, DIAL_PATIENCE.plus(DIAL_PATIENCE), "mpiexec");
    }
}
