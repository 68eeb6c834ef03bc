package dev.wireup.launcher.cli;

import dev.wireup.launcher.hosts.HostList;
import dev.wireup.launcher.hosts.HostSyntax;
import dev.wireup.launcher.input.UsageException;
import java.util.List;
import java.util.Map;

/** One program and its own options: what stands between two colons, or on one line of a config file. */
final class Section {
    private final Variables variables;
    private int ranks;
    private HostList hosts = new HostList();
    private boolean hasOwnHosts;
    private String directory = "";
    private List<String> arguments = List.of();
    private boolean hasOwnOptions;

    Section() {
        variables = new Variables();
    }

    /** A section that starts from another's options. */
    Section(Section defaults) {
        variables = defaults.variables.copy();
        ranks = defaults.ranks;
        hosts = defaults.hosts;
        directory = defaults.directory;
    }

    Variables variables() {
        hasOwnOptions = true;
        return variables;
    }

    void setRanks(int count) {
        hasOwnOptions = true;
        ranks = count;
    }

    void setDirectory(String path) {
        hasOwnOptions = true;
        directory = path;
    }

    void setArguments(List<String> words) {
        arguments = List.copyOf(words);
    }

    /** They add up, and take the place of the defaults. */
    void addHosts(String option, String list) throws UsageException {
        hosts = hasOwnHosts ? hosts : new HostList();
        hasOwnHosts = true;
        HostSyntax.addList(hosts, option, list);
    }

    HostList hosts() {
        return hosts;
    }

    boolean hasRanks() {
        return ranks > 0;
    }

    int ranks() {
        return ranks;
    }

    boolean hasProgram() {
        return !arguments.isEmpty();
    }

    boolean hasOwnOptions() {
        return hasOwnOptions || hasOwnHosts;
    }

    Work.Program toProgram(Variables global, Map<String, String> caller) {
        return new Work.Program(
                ranks, arguments, directory, "", variables.passed(global, caller), variables.assigned(global));
    }
}
