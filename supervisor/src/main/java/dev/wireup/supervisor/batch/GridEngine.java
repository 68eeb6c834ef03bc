package dev.wireup.supervisor.batch;

import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Grid Engine, whose {@code qrsh -inherit} starts the daemons. */
final class GridEngine extends HostByHostSystem {
    private static final String FILE = "PE_HOSTFILE";

    GridEngine(Map<String, String> environment) {
        super(environment);
    }

    @Override
    public String name() {
        return "Grid Engine";
    }

    @Override
    public String keyword() {
        return "sge";
    }

    /** Only the job's first task has the file. */
    @Override
    public boolean isDetected() {
        return isSet(FILE) || (isSet("SGE_ROOT") && isSet("JOB_ID"));
    }

    /** The jobs of an array share the first number. */
    @Override
    public String jobId() {
        return isSet("JOB_ID") ? get("JOB_ID") + "." + get("SGE_TASK_ID") : "";
    }

    @Override
    HostList readHosts(UserFiles files) throws UsageException {
        return hostsInFile(files, FILE);
    }

    @Override
    public List<String> launchPrograms() {
        return List.of("qrsh");
    }

    @Override
    public boolean runsShell() {
        return true;
    }

    @Override
    public List<String> launchOptions(String program, List<String> options, List<Host> hosts) {
        var all = new ArrayList<>(List.of("-inherit"));
        all.addAll(super.launchOptions(program, options, hosts));
        return all;
    }

    /** Grid Engine puts its own name for the host there. */
    @Override
    public boolean isOwnHost(Host host, String ownName) {
        return super.isOwnHost(host, ownName) || (isDetected() && host.name().equalsIgnoreCase(get("HOSTNAME")));
    }

    /** The job's temporary folder is named after each host's queue. A user who chooses another leaves TMP as it is. */
    @Override
    public void setNodeVariables(Map<String, String> variables) {
        if (isSet("TMP") && variables.getOrDefault("TMP", "").equals(variables.get("TMPDIR"))) {
            variables.put("TMPDIR", get("TMP"));
        }
        super.setNodeVariables(variables);
    }

    @Override
    String ownFolder() {
        return isSet("SGE_ROOT") ? get("SGE_ROOT") + "/bin/" + get("ARC") : "";
    }

    @Override
    List<String> nodeVariables() {
        return List.of("HOSTNAME", "QUEUE", "TMP", "SGE_BINDING", "SGE_HGR_gpu", "SGE_JOB_SPOOL_DIR");
    }
}
