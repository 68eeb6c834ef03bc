package dev.wireup.cluster.bootstrap;

import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.tree.root.TreeSettings;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.time.Duration;
import java.util.function.Consumer;

/** Gets a job its daemons where the launcher does not start them itself. */
public interface DaemonSource {
    RootService startSite(TreeSettings settings) throws IOException, UsageException, InterruptedException;

    /** Asks for a daemon to join that site. {@code onFailed} is told, on any thread, if none will. */
    void invite(Host host, Duration patience, Consumer<String> onFailed);
}
