package dev.wireup.supervisor.spec;

import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.input.UsageException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;

/** The hosts that spawns have added to a running job. The supervisor's thread adds them, and any may look one up. */
public final class AddedHosts {
    private final List<Host> hosts = new CopyOnWriteArrayList<>();
    private final LauncherChoice choice;

    /** What starts one host's daemon. The parts mean what they do in {@link ClusterSpec}. */
    public record Start(
            ClusterSpec.Launcher launcher,
            BatchSystem batch,
            ClusterSpec.LauncherCommand program,
            Optional<SharedSecret> secret) {}

    /** Chooses as it would for a job of that host alone. */
    public interface LauncherChoice {
        Start of(Host host) throws UsageException;
    }

    public AddedHosts(LauncherChoice choice) {
        this.choice = choice;
    }

    public void add(Host host) {
        hosts.add(host);
    }

    Host get(int index) {
        return hosts.get(index);
    }

    Start startOf(Host host) throws UsageException {
        return choice.of(host);
    }
}
