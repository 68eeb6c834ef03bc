package dev.wireup.launcher.cli.program;

import dev.wireup.launcher.cli.option.OptionUse;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.hosts.HostSyntax;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.spec.LaunchSpec;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** One program and its own options: what stands between two colons, or on one line of a config file. */
public final class Section {
    private final Variables variables;
    private int ranks;
    private HostList hosts = new HostList();
    private boolean hasOwnHosts;
    private String directory = "";
    private String path = "";
    private String pset = "";
    private List<String> arguments = List.of();
    private boolean hasOwnOptions;

    public Section() {
        variables = new Variables();
    }

    /** A section that starts from another's options. */
    public Section(Section defaults) {
        variables = defaults.variables.copy();
        ranks = defaults.ranks;
        hosts = defaults.hosts;
        directory = defaults.directory;
        path = defaults.path;
        pset = defaults.pset;
    }

    public void apply(OptionUse use) throws UsageException {
        hasOwnOptions = true;
        switch (use.option()) {
            case RANKS -> ranks = use.nextCount(JobSpec.MAX_RANKS);
            case HOSTS -> addHosts(use.typed(), use.next());
            case DIRECTORY -> directory = use.nextName();
            case PATH -> path = use.nextName();
            case PSET -> pset = psetOf(use.typed(), use.nextName());
            case ENV -> variables.assign(use);
            case ENV_LIST -> variables.passOnly(Values.names(use.next()));
            case ENV_NONE -> variables.passOnly(List.of());
            case ENV_ALL -> variables.passAll();
            default -> throw new IllegalArgumentException(use.typed() + " is not about one program");
        }
    }

    public Variables variables() {
        return variables;
    }

    public void setRanks(int count) {
        ranks = count;
    }

    public void setArguments(List<String> words) {
        arguments = List.copyOf(words);
    }

    /** They add up, and take the place of the defaults. */
    private void addHosts(String option, String list) throws UsageException {
        hosts = hasOwnHosts ? hosts : new HostList();
        hasOwnHosts = true;
        HostSyntax.addList(hosts, option, list);
    }

    public HostList hosts() {
        return hosts;
    }

    /** Zero if they were not given. */
    public int ranks() {
        return ranks;
    }

    public boolean hasProgram() {
        return !arguments.isEmpty();
    }

    public boolean hasOwnOptions() {
        return hasOwnOptions;
    }

    public LaunchSpec.Program toProgram(Variables global, Map<String, String> caller, String prefix) {
        Map<String, String> assigned = variables.assigned(global);
        if (!prefix.isEmpty()) {
            prepend(assigned, "PATH", prefix + "/bin", caller);
            prepend(assigned, "LD_LIBRARY_PATH", prefix + "/lib", caller);
        }
        return new LaunchSpec.Program(
                ranks, arguments, directory, path, variables.passed(global, caller), assigned, pset);
    }

    /** PMIx lists the names with commas between them, and MPI keeps one scheme for its own sets. */
    private static String psetOf(String option, String name) throws UsageException {
        if (name.contains(",") || name.toLowerCase(Locale.ROOT).startsWith("mpi://")) {
            throw UsageException.badValue(option, "a name with no comma, outside mpi://", name);
        }
        return name;
    }

    private static void prepend(Map<String, String> assigned, String name, String folder, Map<String, String> caller) {
        String rest = assigned.getOrDefault(name, caller.getOrDefault(name, ""));
        assigned.put(name, rest.isEmpty() ? folder : folder + ":" + rest);
    }
}
