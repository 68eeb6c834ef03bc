package dev.wireup.supervisor.batch;

import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.hosts.HostSyntax;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import dev.wireup.supervisor.input.Values;
import java.util.List;
import java.util.Map;

/** LSF, whose blaunch starts the daemons. */
final class Lsf extends HostByHostSystem {
    private static final String COUNTS = "LSB_MCPU_HOSTS";
    private static final String FILE = "LSB_DJOB_HOSTFILE";

    Lsf(Map<String, String> environment) {
        super(environment);
    }

    @Override
    public String name() {
        return "LSF";
    }

    @Override
    public boolean isDetected() {
        return isSet("LSB_JOBID") || isSet(COUNTS) || isSet(FILE);
    }

    /** The jobs of an array share the first number. */
    @Override
    public String jobId() {
        return isSet("LSB_JOBID") ? get("LSB_JOBID") + "[" + get("LSB_JOBINDEX") + "]" : "";
    }

    /** The variable comes first, since only the first host has the file. */
    @Override
    HostList readHosts(UserFiles files) throws UsageException {
        if (!isSet(COUNTS)) {
            return hostsInFile(files, FILE);
        }
        String[] words = get(COUNTS).strip().split("\\s+", -1);
        if (words.length % 2 != 0) {
            throw UsageException.badValue(COUNTS, "a count after each host, as in 'a 4 b 2'", get(COUNTS));
        }
        var hosts = new HostList();
        for (int at = 0; at < words.length; at += 2) {
            int slots = Values.count(COUNTS, words[at + 1], 0, HostList.MAX_SLOTS);
            HostSyntax.addList(hosts, COUNTS, words[at] + " slots=" + slots);
        }
        return hosts;
    }

    @Override
    public List<String> launchPrograms() {
        return List.of("blaunch");
    }

    @Override
    public boolean runsShell() {
        return true;
    }

    @Override
    String ownFolder() {
        return get("LSF_BINDIR");
    }

    @Override
    List<String> nodeVariables() {
        return List.of("CUDA_VISIBLE_DEVICES_ORIG", "LSB_BIND_CPU_LIST", "LSB_BIND_MEM_LIST", "LSF_PM_TASKID");
    }
}
