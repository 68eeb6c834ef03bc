package dev.wireup.supervisor.hosts;

import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import dev.wireup.supervisor.input.Values;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** The hosts that a batch system or an operator has put in the environment. */
public final class Allocation {
    private static final String PBS = "PBS_NODEFILE";

    private Allocation() {}

    /** Empty if the environment names none. Slurm comes before PBS, whose variable it imitates. */
    public static HostList hosts(Map<String, String> environment, UserFiles files) throws UsageException {
        if (!environment.getOrDefault("SLURM_HET_SIZE", "1").equals("1")) {
            throw new UsageException("this Slurm job is heterogeneous, and only its first"
                    + " part would be used; name the hosts with -hosts");
        }
        HostList slurm = ofSlurm(environment);
        return slurm.isEmpty() && isSet(environment, PBS)
                ? read(new Setting(PBS, environment.getOrDefault(PBS, "")), files)
                : slurm;
    }

    /** Empty outside a Slurm allocation. */
    public static HostList ofSlurm(Map<String, String> environment) throws UsageException {
        var hosts = new HostList();
        String list = isSet(environment, "SLURM_JOB_NODELIST") ? "SLURM_JOB_NODELIST" : "SLURM_NODELIST";
        if (!isSet(environment, list) || !(isSet(environment, "SLURM_JOB_ID") || isSet(environment, "SLURM_JOBID"))) {
            return hosts;
        }
        var names = new HostList();
        HostSyntax.addList(names, list, environment.getOrDefault(list, ""));
        int size = names.entries().size();
        // In a shell that srun started on some of the nodes, the tasks are that step's and not the job's.
        List<Integer> counts = counts(environment, "SLURM_TASKS_PER_NODE");
        counts = counts.size() == size ? counts : counts(environment, "SLURM_JOB_CPUS_PER_NODE");
        if (counts.size() != size) {
            throw new UsageException(
                    "neither SLURM_TASKS_PER_NODE nor SLURM_JOB_CPUS_PER_NODE has a count for each of the " + size
                            + " hosts in " + list);
        }
        for (int index = 0; index < size; index++) {
            hosts.add(new HostList.Entry(names.entries().get(index).host(), counts.get(index), HostList.NOT_GIVEN));
        }
        return hosts;
    }

    /** Slurm writes 2,2,2,1 as {@code 2(x3),1}. */
    private static List<Integer> counts(Map<String, String> environment, String variable) throws UsageException {
        var counts = new ArrayList<Integer>();
        for (String run : HostRanges.split(environment.getOrDefault(variable, ""))) {
            String[] parts =
                    run.endsWith(")") ? run.substring(0, run.length() - 1).split("\\(x", 2) : new String[] {run};
            int times = parts.length == 1 ? 1 : Values.count(variable, parts[1], 1, HostList.MAX_HOSTS - counts.size());
            counts.addAll(Collections.nCopies(times, Values.count(variable, parts[0], 0, HostList.MAX_SLOTS)));
        }
        return counts;
    }

    /** A hostfile that a variable or a parameter names. */
    public static HostList read(Setting hostfile, UserFiles files) throws UsageException {
        try {
            return HostSyntax.readFile(files, hostfile.value());
        } catch (UsageException e) {
            throw new UsageException(e.getMessage() + " (the hostfile that " + hostfile.source() + " names)");
        }
    }

    private static boolean isSet(Map<String, String> environment, String variable) {
        return !environment.getOrDefault(variable, "").isBlank();
    }
}
