package dev.wireup.launcher.cli;

import java.util.List;
import java.util.Map;

/** One program and its own options: what stands between two colons, or on one line of a config file. */
final class Section {
    private final Variables variables;
    private int ranks = 1;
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

    int ranks() {
        return ranks;
    }

    boolean hasProgram() {
        return !arguments.isEmpty();
    }

    boolean hasOwnOptions() {
        return hasOwnOptions;
    }

    JobSpec.Program toProgram(Variables global, Map<String, String> caller) {
        return new JobSpec.Program(
                ranks, arguments, directory, variables.inherited(global, caller), variables.assigned(global));
    }
}
