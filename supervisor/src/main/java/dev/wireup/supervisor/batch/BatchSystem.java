package dev.wireup.supervisor.batch;

import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * A batch system, as one process sees it through its variables. Each default is what holds outside of any, so an
 * implementation overrides only what its system offers. To add one, write its class and list it in {@link #all}.
 */
public interface BatchSystem {
    BatchSystem NONE = new BatchSystem() {};

    /** Slurm comes before PBS, whose variables it imitates. */
    static List<BatchSystem> all(Map<String, String> environment) {
        return List.of(new Slurm(environment), new Pbs(environment), new Lsf(environment), new GridEngine(environment));
    }

    /** The one that a process with these variables runs in, or {@link #NONE}. */
    static BatchSystem of(Map<String, String> environment) {
        for (BatchSystem system : all(environment)) {
            if (system.isDetected()) {
                return system;
            }
        }
        return NONE;
    }

    /** The hosts of a job that names none. Empty outside an allocation. */
    static HostList defaultHosts(Map<String, String> environment, UserFiles files) throws UsageException {
        for (BatchSystem system : all(environment)) {
            system.requireCompleteHosts();
            HostList hosts = system.hosts(files);
            if (!hosts.isEmpty()) {
                return hosts;
            }
        }
        return new HostList();
    }

    /** As messages spell it. */
    default String name() {
        return "none";
    }

    /** Its value for {@code -launcher} and {@code -rmk}. */
    default String keyword() {
        return name().toLowerCase(Locale.ROOT);
    }

    default boolean isDetected() {
        return false;
    }

    /** A pool runs only jobs that have its own. Empty if there is none. */
    default String jobId() {
        return "";
    }

    /** The allocation. Empty if the variables name none. */
    default HostList hosts(UserFiles files) throws UsageException {
        return new HostList();
    }

    /** Throws if {@link #hosts} would be only a part of the allocation. */
    default void requireCompleteHosts() throws UsageException {}

    /** The names of the programs that start a process on the job's hosts, the best first. */
    default List<String> launchPrograms() {
        return List.of();
    }

    /** The one of them that can be run here and now. Empty if daemons have to go by ssh. */
    default String launchProgram() {
        return "";
    }

    /** Whether one run of the program starts a daemon on each of many hosts. Otherwise it takes one, as ssh does. */
    default boolean startsAllAtOnce() {
        return false;
    }

    /** Whether the program joins its command into one line for a shell. */
    default boolean runsShell() {
        return false;
    }

    /** Without these, the program would end all its daemons when the system finds that one of their nodes is down. */
    default List<String> optionsToOutliveANode() {
        return List.of();
    }

    /** What stands between the program and its command. {@code options} are the user's. */
    default List<String> launchOptions(String program, List<String> options, List<Host> hosts) {
        return options;
    }

    /**
     * For a program that passes no stdin on: the variable in which the system gives each of a job's tasks the same
     * secret. Otherwise empty.
     */
    default String secretVariable() {
        return "";
    }

    /** Whether the allocation means this machine by a name that is not quite the kernel's. */
    default boolean isOwnHost(Host host, String ownName) {
        return host.name().equals(nodeName());
    }

    /** The variables to run it with. */
    default Map<String, String> launchEnvironment() {
        return Map.of();
    }

    /** The host that its output says a daemon has failed on. The program may still wait for the others. */
    default Optional<String> failedHostIn(String output) {
        return Optional.empty();
    }

    /** Options that the system puts into other launchers' variables, and that neither its program nor ssh is given. */
    default List<String> injectedOptions() {
        return List.of();
    }

    /** This machine's name in the allocation, under which a daemon that the system has started joins. Or empty. */
    default String nodeName() {
        return "";
    }

    /**
     * In a daemon that the system has started: gives the launcher's variables this node's own values.
     */
    default void setNodeVariables(Map<String, String> variables) {}

    /** Tells a rank its own numbers, in the variables where the system would. */
    default void setRankVariables(Map<String, String> variables, int rank, int localRank) {}

    /** Whether a signal that the system sends to a daemon of its starting reaches that daemon's ranks as well. */
    default boolean signalsRanks() {
        return false;
    }

    /** The cause, when the system has sent such a daemon a signal that ends jobs. */
    default Cause endedBy(Signal signal, String node) {
        return Cause.of("error", signal.exitStatus(), name() + " ended the job with SIG" + signal + " on " + node);
    }

    /**
     * The cause, if the system is cancelling the job and so is behind a failure. If the failure may be a process's end
     * by TERM, the first call may wait briefly. One thread only.
     */
    default Optional<Cause> cancellation(boolean endedByTerm) {
        return Optional.empty();
    }

    /** The same, for a rank's exit. A shell passes its command's signal on in its own status. */
    default Optional<Cause> cancellationBehindExit(int waitStatus) {
        boolean terminated = waitStatus == Signal.TERM.number() || waitStatus >> Byte.SIZE == Signal.TERM.exitStatus();
        return waitStatus == 0 ? Optional.empty() : cancellation(terminated);
    }

    /** Whether its program, or a daemon that this starts, may need this one of the caller's variables. */
    default boolean mayNeedToLaunch(String variable) {
        return true;
    }
}
