package dev.wireup.launcher.cluster;

import dev.wireup.launcher.hosts.Endpoint;
import dev.wireup.launcher.hosts.Host;
import dev.wireup.launcher.spec.SharedSecret;
import dev.wireup.tree.Timers;
import dev.wireup.tree.root.TreeSettings;
import dev.wireup.tree.site.RootSite;
import java.io.IOException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.function.Consumer;

/** For {@code -launcher manual}: listens where the user says, and something else starts the daemons. */
final class OpenDoor implements Recruiter {
    private static final Duration RETRY = Duration.ofMillis(250);

    private final Endpoint endpoint;
    private final SharedSecret secret;
    private final Duration patience;

    OpenDoor(Endpoint endpoint, SharedSecret secret, Duration patience) {
        this.endpoint = endpoint;
        this.secret = secret;
        this.patience = patience;
    }

    @Override
    public RootSite startSite(TreeSettings settings) throws IOException, InterruptedException {
        Endpoint.forgetLookups();
        long deadline = System.nanoTime() + patience.toNanos();
        while (true) {
            try {
                return RootSite.start(endpoint.resolve().get(0), secret.key(), settings);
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
