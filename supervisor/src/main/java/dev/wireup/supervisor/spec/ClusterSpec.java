package dev.wireup.supervisor.spec;

import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.hosts.Endpoint;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.Occupancy;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.tree.Shape;
import dev.wireup.tree.Timers;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Where a job's ranks go, and how its daemons are started and watched.
 *
 * @param nodes the daemon of the first is member 1 of the tree, and so on. If the hosts were asked, some may have no
 *     rank.
 * @param allHosts every host that a spawn may use without adding it, starting with those of {@code nodes}
 * @param batch the system that starts the daemons if the launcher is {@code BATCH}, and otherwise none
 * @param launcherProgram what stands for ssh or srun, with the user's options
 * @param networkInterface where the daemons find the launcher, or empty to let them try each
 * @param listen where daemons that something else starts are awaited
 * @param secret one that the daemons read from a file of their own
 */
public record ClusterSpec(
        List<Placement.Node> nodes,
        List<Occupancy.HostSlots> allHosts,
        Launcher launcher,
        BatchSystem batch,
        LauncherCommand launcherProgram,
        String networkInterface,
        Shape shape,
        Duration nodeTimeout,
        Duration joinTimeout,
        Optional<Endpoint> listen,
        Optional<SharedSecret> secret,
        AddedHosts added) {

    /** The word after {@code wireup} on the command line of a daemon that a launcher starts. */
    public static final String DAEMON_COMMAND = "stepd";

    /** What starts the daemons. */
    public enum Launcher {
        /** The one host is this machine, and the launcher starts the ranks itself. */
        NONE,
        FORK,
        SSH,
        /** As {@link #FORK} for this machine, and as {@link #SSH} for the others. */
        SSH_WHERE_NEEDED,
        /** A batch system's own program, such as srun or qrsh. */
        BATCH,
        /** Something else does. */
        MANUAL;

        /** Whether the host's ranks descend from the launcher, and so have its CPUs. */
        public boolean keepsHere(Host host, String ownName) {
            return this == NONE || this == FORK || (this == SSH_WHERE_NEEDED && host.isThisMachine(ownName));
        }
    }

    /** Whether no rank can be placed until the daemons have said what their hosts are like. */
    public boolean awaitsReports() {
        for (Placement.Node node : nodes) {
            if (!node.ranks().isEmpty()) {
                return false;
            }
        }
        return true;
    }

    /** Members of the tree count from 1. */
    public Host hostOf(int member) {
        return isAdded(member)
                ? added.get(member - 1 - allHosts.size())
                : allHosts.get(member - 1).host();
    }

    public boolean isAdded(int member) {
        return member > allHosts.size();
    }

    /** The same cluster, with the launcher that suits a host that a spawn has added. */
    public ClusterSpec forAdded(Host host) throws UsageException {
        AddedHosts.Start start = added.startOf(host);
        return new ClusterSpec(
                nodes,
                allHosts,
                start.launcher(),
                start.batch(),
                start.program(),
                networkInterface,
                shape,
                nodeTimeout,
                joinTimeout,
                listen,
                start.secret(),
                added);
    }

    /** A daemon that cannot get through must give up in time to say what it has tried. */
    public Duration dialPatience() {
        return Timers.divide(joinTimeout, 2);
    }

    /** Whether a node's daemon is simply a child of the launcher. */
    public boolean isForked(Host host, String ownName) {
        if (launcher == Launcher.BATCH) {
            // Grid Engine may have no slot left here for a task beside the job's script.
            return !batch.startsAllAtOnce() && (host.isThisMachine(ownName) || batch.isOwnHost(host, ownName));
        }
        return launcher != Launcher.NONE && launcher.keepsHere(host, ownName);
    }

    /** What stands for ssh or srun, and the options that the user has for it. */
    public record LauncherCommand(String program, List<String> arguments) {}
}
