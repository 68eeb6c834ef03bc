package dev.wireup.supervisor.spec;

import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.hosts.Endpoint;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/**
 * A job, as the user described it.
 *
 * @param timeout zero for none
 * @param universeSize or -1 for no bound
 */
public record JobSpec(
        LaunchSpec launch,
        Streams streams,
        ClusterSpec cluster,
        boolean directModex,
        Duration timeout,
        int universeSize,
        Optional<Endpoint> nameserver,
        Optional<SingletonProcess> singleton,
        JobSettings settings,
        Requests requests) {
    public static final int MAX_RANKS = 1 << 20;
    public static final int MAX_RANKS_PER_HOST = 16_384;
    public static final int MAX_NODES = 16_384;

    /**
     * What only mpiexec can be asked to do.
     *
     * @param forwarded the signals that it passes on to the ranks, and that neither end nor suspend the job
     * @param exitCodes whether it prints every rank's at the end
     * @param processTable where it prints every rank's pid at the start: - for stdout, + for stderr, or empty
     */
    public record Requests(Set<Signal> forwarded, boolean exitCodes, String processTable) {
        public static final Requests USUAL = new Requests(Set.of(Signal.USR1, Signal.USR2), false, "");
    }

    /** A program that runs already, and waits for us at a port on this machine. */
    public record SingletonProcess(int port, int pid) {}

    /** Open MPI's ways to say whose a line is. */
    public enum Markup {
        NONE,
        FULL_NAME,
        DETAILED,
        XML
    }

    /**
     * Where output goes. With no pattern, to our own stream.
     *
     * @param labelled whether lines start with their rank
     * @param stamped whether they start with the time
     * @param merged whether stderr goes where stdout does
     * @param prefix what stands in each line after those two
     * @param raw whether an unfinished line is written at once
     */
    public record Streams(
            boolean labelled,
            boolean stamped,
            boolean merged,
            Optional<FilePattern> stdoutFiles,
            Optional<FilePattern> stderrFiles,
            Optional<OutputFolder> folder,
            Optional<FilePattern> prefix,
            Markup markup,
            boolean raw) {
        public boolean hasFiles() {
            return mostFilesOfRank() > 0;
        }

        public int mostFilesOfRank() {
            return (stdoutFiles.isPresent() ? 1 : 0) + (stderrFiles.isPresent() ? 1 : 0) + (folder.isPresent() ? 2 : 0);
        }
    }
}
