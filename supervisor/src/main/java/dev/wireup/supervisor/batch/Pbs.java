package dev.wireup.supervisor.batch;

import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** PBS and Torque. Their programs hand a command to the task manager, which gives it no stdin and uses no shell. */
final class Pbs extends HostByHostSystem {
    private static final String NODE_FILE = "PBS_NODEFILE";
    private static final String COOKIE = "PBS_JOBCOOKIE";

    Pbs(Map<String, String> environment) {
        super(environment);
    }

    @Override
    public String name() {
        return "PBS";
    }

    @Override
    public boolean isDetected() {
        return isSet(NODE_FILE) || isSet("PBS_JOBID");
    }

    @Override
    public String jobId() {
        return get("PBS_JOBID");
    }

    @Override
    HostList readHosts(UserFiles files) throws UsageException {
        return hostsInFile(files, NODE_FILE);
    }

    /** Without the cookie, as in a login to one of the job's hosts, a task could not be told the secret. */
    @Override
    boolean canStartTasks() {
        return super.canStartTasks() && isSet(COOKIE);
    }

    /** Torque has only the second. */
    @Override
    public List<String> launchPrograms() {
        return List.of("pbs_tmrsh", "pbsdsh");
    }

    @Override
    public List<String> launchOptions(String program, List<String> options, List<Host> hosts) {
        if (!program.endsWith("pbsdsh")) {
            return super.launchOptions(program, options, hosts);
        }
        var all = new ArrayList<>(options);
        // Only Torque's takes a name.
        all.addAll(List.of("-n", Integer.toString(indexOf(hosts.get(0))), "--"));
        return all;
    }

    /** The task manager itself knows a job's tasks by it. */
    @Override
    public String secretVariable() {
        return isSet(COOKIE) ? COOKIE : "";
    }

    @Override
    String ownFolder() {
        return isSet("PBS_EXEC") ? get("PBS_EXEC") + "/bin" : "";
    }

    @Override
    List<String> nodeVariables() {
        return List.of("PBS_NODENUM", "PBS_VNODENUM", "PBS_TASKNUM", "PBS_MOMPORT");
    }
}
