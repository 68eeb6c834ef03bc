package dev.wireup.cluster.bootstrap;

import dev.wireup.supervisor.hosts.Endpoint;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.spec.SharedSecret;
import dev.wireup.tree.Timers;
import dev.wireup.tree.root.TreeSettings;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.function.Consumer;

/** For {@code -launcher manual}: listens where the user says, and something else starts the daemons. */
final class ManualDaemonSource implements DaemonSource {
    private static final Duration RETRY = Duration.ofMillis(250);

    private final Endpoint endpoint;
    private final SharedSecret secret;
    private final Duration patience;

    ManualDaemonSource(Endpoint endpoint, SharedSecret secret, Duration patience) {
        this.endpoint = endpoint;
        this.secret = secret;
        this.patience = patience;
    }

    @Override
    public RootService startSite(TreeSettings settings) throws IOException, InterruptedException {
        Endpoint.forgetLookups();
        long deadline = System.nanoTime() + patience.toNanos();
        while (true) {
            try {
                return RootService.start(endpoint.resolve().get(0), secret.key(), settings);
            } catch (UnknownHostException e) {
                // Kubernetes gives a pod its name some time after starting it.
                if (System.nanoTime() - deadline > 0) {
                    throw new IOException(
                            "cannot listen on " + endpoint + ": the name did not resolve within "
                                    + Timers.describe(patience),
                            e);
                }
                Thread.sleep(RETRY.toMillis());
            }
        }
    }

    @Override
    public void invite(Host host, Duration ignored, Consumer<String> onFailed) {}
}
