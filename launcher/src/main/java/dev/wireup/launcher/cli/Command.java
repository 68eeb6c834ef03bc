package dev.wireup.launcher.cli;

import dev.wireup.supervisor.binding.PartCounts;
import dev.wireup.supervisor.hosts.Endpoint;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.spec.SharedSecret;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What a command line asks for. */
public sealed interface Command {
    /**
     * Run a job.
     *
     * @param notices what options have asked to be shown before it starts
     * @param pidFile where the pid is written, with {@code -} for stdout and {@code +} for stderr; or empty
     * @param placer for a job that {@linkplain ClusterSpec#awaitsReports awaits its hosts' reports}
     */
    record Run(JobSpec job, List<String> notices, String pidFile, Placer placer) implements Command {}

    /** Reads a command line again, in the light of what each host has. */
    interface Placer {
        /** The reports are by the hosts' keys. */
        Run place(Map<String, PartCounts> reports) throws UsageException;
    }

    /** Help, the version, or the map of a job that is not launched. */
    record Print(String text) implements Command {}

    /** Keep names for the user's jobs. */
    record Nameserver(Endpoint endpoint) implements Command {}

    /** Ask a running job, which is named by its own id or by Slurm's; or all. */
    record Inspect(String question, Optional<String> job) implements Command {}

    /** The options are mpiexec's, and the other words are hosts or a program. */
    record Doctor(List<String> options, List<String> words) implements Command {}

    /** Be a node's step daemon. Only a launcher asks for this. */
    record Daemon(List<String> arguments) implements Command {}

    /** Be a node's step daemon, for an mpiexec that starts none. */
    record Join(Endpoint endpoint, SharedSecret secret, String name, Duration timeout) implements Command {}

    /** An idle timeout of zero is none. */
    record StartPool(String name, Duration idleTimeout, Duration warmUp, ClusterSpec cluster, PoolOptions options)
            implements Command {}

    /** Be the pool that {@code WIREUP_POOL=auto} leaves behind. Only a front end asks for this. */
    record AutomaticPool(String name, Duration idleTimeout, Duration warmUp) implements Command {}

    /** End a pool and its jobs. */
    record StopPool(String name) implements Command {}

    /** Describe the user's pools. */
    record ListPools() implements Command {}
}
