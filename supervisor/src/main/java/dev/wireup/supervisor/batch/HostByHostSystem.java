package dev.wireup.supervisor.batch;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.program.SearchPath;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.hosts.HostSyntax;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A batch system whose program stands in for ssh: one run of it starts one daemon, as a task of the job. */
abstract class HostByHostSystem implements BatchSystem {
    private static final List<String> GPU_VARIABLES =
            List.of("CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK");

    private final Map<String, String> environment;
    /** As it was last read. */
    private HostList allocation = new HostList();

    HostByHostSystem(Map<String, String> environment) {
        this.environment = environment;
    }

    /** Where the system's variables say that its programs are, since a job's PATH may lack them. Or empty. */
    abstract String ownFolder();

    /** Beside those for GPUs: the variables that the system gives each task a value of its own for. */
    abstract List<String> nodeVariables();

    abstract HostList readHosts(UserFiles files) throws UsageException;

    /** Whether the variables are those of a running job, which the system's program needs. */
    boolean canStartTasks() {
        return !jobId().isEmpty();
    }

    @Override
    public final HostList hosts(UserFiles files) throws UsageException {
        allocation = readHosts(files);
        return allocation;
    }

    @Override
    public String launchProgram() {
        if (!canStartTasks()) {
            return "";
        }
        String folders = SearchPath.of(environment, Map.of()) + ":" + ownFolder();
        for (String program : launchPrograms()) {
            for (String folder : folders.split(":", -1)) {
                if (!folder.isEmpty() && new File(ByteStrings.text(folder + "/" + program)).canExecute()) {
                    return folder + "/" + program;
                }
            }
        }
        return "";
    }

    @Override
    public List<String> launchOptions(String program, List<String> options, List<Host> hosts) {
        var all = new ArrayList<>(options);
        all.add(asAllocated(hosts.get(0)).name());
        return all;
    }

    @Override
    public Map<String, String> launchEnvironment() {
        return environment;
    }

    /** These systems often list a host by its full name, where the kernel has the short one. */
    @Override
    public boolean isOwnHost(Host host, String ownName) {
        return isDetected() && host.key().startsWith(ownName.toLowerCase(Locale.ROOT) + ".");
    }

    /** Where the system has set nothing, the value is the user's own. */
    @Override
    public void setNodeVariables(Map<String, String> variables) {
        for (List<String> names : List.of(GPU_VARIABLES, nodeVariables())) {
            for (String name : names) {
                if (environment.containsKey(name)) {
                    variables.put(name, get(name));
                }
            }
        }
    }

    /** The host's place among the allocation's entries. */
    final int indexOf(Host host) {
        return allocation.indexOf(asAllocated(host));
    }

    /** The system's program may know a host only by the system's own name for it. */
    private Host asAllocated(Host host) {
        return allocation.underAnyName(host).orElse(host);
    }

    /** The hosts in the file that a variable names. Empty if it is not set. */
    final HostList hostsInFile(UserFiles files, String variable) throws UsageException {
        return isSet(variable) ? HostSyntax.readFile(files, new Setting(variable, get(variable))) : new HostList();
    }

    final String get(String variable) {
        return environment.getOrDefault(variable, "");
    }

    final boolean isSet(String variable) {
        return !get(variable).isBlank();
    }
}
