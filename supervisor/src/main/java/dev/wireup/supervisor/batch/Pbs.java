package dev.wireup.supervisor.batch;

import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.hosts.HostSyntax;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import java.util.Map;

/** PBS and Torque. They give the hosts, and the daemons go by ssh. */
record Pbs(Map<String, String> environment) implements BatchSystem {
    private static final String NODE_FILE = "PBS_NODEFILE";

    @Override
    public String name() {
        return "PBS";
    }

    @Override
    public boolean isDetected() {
        return !environment.getOrDefault(NODE_FILE, "").isBlank();
    }

    @Override
    public HostList hosts(UserFiles files) throws UsageException {
        var file = new Setting(NODE_FILE, environment.getOrDefault(NODE_FILE, ""));
        return isDetected() ? HostSyntax.readFile(files, file) : new HostList();
    }
}
