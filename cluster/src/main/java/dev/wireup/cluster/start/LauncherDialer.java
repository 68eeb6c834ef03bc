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
import java.util.concurrent.CompletableFuture;

/** {@code wireup daemon}: finds an mpiexec that may not be there yet, under a name that may not resolve yet. */
public final class LauncherDialer {
    private static final Duration FIRST_PAUSE = Duration.ofMillis(100);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);
    private static final Duration DIAL_PATIENCE = Duration.ofSeconds(5);

    private LauncherDialer() {}

    /** Returns once mpiexec has proved the secret. */
    public static DaemonJoinInfo awaitLauncher(Endpoint endpoint, SharedSecret secret, String name, Duration timeout)
            throws IOException, InterruptedException {
        Endpoint.forgetLookups();
        long deadline = System.nanoTime() + timeout.toNanos();
        String key = secret.key();
        EventLoop loop = EventLoop.start("wireup-volunteer");
        try {
            for (long pause = FIRST_PAUSE.toMillis(); ; pause = Math.min(2 * pause, LONGEST_PAUSE.toMillis())) {
                try {
                    InetSocketAddress found = knock(loop, endpoint.resolve(), key);
                    return new DaemonJoinInfo(key, name, List.of(found), DIAL_PATIENCE);
                } catch (IOException e) {
                    giveUpIfHopeless(endpoint, secret, timeout, e, System.nanoTime() - deadline > 0);
                    Thread.sleep(pause);
                }
            }
        } finally {
            loop.stop();
        }
    }

    private static void giveUpIfHopeless(
            Endpoint endpoint, SharedSecret secret, Duration timeout, IOException cause, boolean late)
            throws IOException {
        String why = cause instanceof UnknownHostException ? "the name does not resolve" : "" + cause.getMessage();
        if (why.contains(TcpNetwork.WRONG_SECRET)) {
            throw new IOException("wrong secret: the mpiexec at " + endpoint + " has another than the one in " + secret
                    + ", or is not of version " + Version.withBuild());
        } else if (late) {
            throw new IOException(
                    "cannot reach mpiexec at " + endpoint + " within " + Timers.describe(timeout) + ": " + why);
        }
    }

    /** A link that never registers leaves no trace at the root. */
    private static InetSocketAddress knock(EventLoop loop, List<InetSocketAddress> addresses, String key)
            throws IOException {
        var found = new CompletableFuture<InetSocketAddress>();
        var network = new TcpNetwork(loop, addresses, key.getBytes(UTF_8));
        loop.post(() -> network.dialRoot(DIAL_PATIENCE, new Network.Outcome() {
            @Override
            public Link.Receiver onConnected(Link link) {
                link.close();
                found.complete(network.root());
                return Link.Receiver.DEAF;
            }

            @Override
            public void onFailed(String reason) {
                found.completeExceptionally(new IOException(reason));
            }
        }));
        return Waits.result(found, DIAL_PATIENCE.multipliedBy(2), "mpiexec");
    }
}
