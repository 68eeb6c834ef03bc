package dev.wireup.launcher.cli;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Gives each option its meaning. It keeps those that hold for the whole job, wherever they stood. */
final class JobOptions {
    private static final String TIMEOUT_VARIABLE = "MPIEXEC_TIMEOUT";

    private final Map<String, String> caller;
    private final Variables variables = new Variables();
    private boolean labelled;
    private @Nullable FilePattern stdoutFiles;
    private @Nullable FilePattern stderrFiles;
    private int stdinRank;
    private boolean bindToCore;
    private boolean pmiPort;
    private @Nullable Duration timeout;
    private Duration grace = Duration.ofSeconds(10);

    JobOptions(Map<String, String> caller) {
        this.caller = caller;
    }

    void apply(OptionUse use, Section section) throws UsageException {
        String typed = use.typed();
        switch (use.option()) {
            case RANKS -> section.setRanks(Values.count(typed, use.next(), 1, JobSpec.MAX_RANKS));
            case DIRECTORY -> section.setDirectory(Values.nonEmpty(typed, use.next()));
            case ENV -> assign(section.variables(), use);
            case ENV_LIST -> section.variables().passOnly(Values.names(use.next()));
            case ENV_NONE -> section.variables().passOnly(List.of());
            case ENV_ALL -> section.variables().passAll();
            case GLOBAL_ENV -> assign(variables, use);
            case EXPORT -> export(typed, use.next());
            case GLOBAL_ENV_LIST -> variables.passOnly(Values.names(use.next()));
            case GLOBAL_ENV_NONE -> variables.passOnly(List.of());
            case GLOBAL_ENV_ALL -> variables.passAll();
            case LABEL -> labelled = true;
            case STDOUT_FILES -> stdoutFiles = new FilePattern(typed, Values.nonEmpty(typed, use.next()));
            case STDERR_FILES -> stderrFiles = new FilePattern(typed, Values.nonEmpty(typed, use.next()));
            case STDIN -> stdinRank = stdinRank(typed, use.next());
            case BIND_TO -> bindToCore = bindsToCore(typed, use.next());
            case PMI_PORT -> pmiPort = true;
            case TIMEOUT -> timeout = Values.timeout(typed, use.next());
            case GRACE -> grace = Values.seconds(typed, use.next());
            case OVERSUBSCRIBE, ALLOW_ROOT -> {}
            case CONFIG_FILE, HELP, VERSION -> throw new UsageException(typed + " cannot stand in a config file");
        }
    }

    JobSpec toJob(List<Section> sections) throws UsageException {
        long size = 0;
        for (Section section : sections) {
            size += section.ranks();
        }
        if (size > JobSpec.MAX_RANKS) {
            throw new UsageException(size + " ranks are more than the limit of " + JobSpec.MAX_RANKS);
        }
        if (stdinRank >= size) {
            throw new UsageException("--stdin names rank " + stdinRank + ", but the last rank is " + (size - 1));
        }
        var programs = new ArrayList<JobSpec.Program>();
        for (Section section : sections) {
            programs.add(section.toProgram(variables, caller));
        }
        return new JobSpec(
                programs,
                new JobSpec.Streams(labelled, Optional.ofNullable(stdoutFiles), Optional.ofNullable(stderrFiles)),
                stdinRank,
                bindToCore,
                pmiPort,
                timeout == null ? Values.timeout(TIMEOUT_VARIABLE, caller.getOrDefault(TIMEOUT_VARIABLE, "")) : timeout,
                grace);
    }

    /** Hydra takes both {@code NAME VALUE} and {@code NAME=VALUE}. */
    private static void assign(Variables target, OptionUse use) throws UsageException {
        String[] parts = use.next().split("=", 2);
        target.assign(Values.nonEmpty(use.typed(), parts[0]), parts.length == 2 ? parts[1] : use.next());
    }

    private void export(String typed, String operand) throws UsageException {
        String[] parts = operand.split("=", 2);
        String name = Values.nonEmpty(typed, parts[0]);
        if (parts.length == 1 && name.endsWith("*")) {
            variables.passAlso(name.substring(0, name.length() - 1));
            return;
        }
        String value = parts.length == 2 ? parts[1] : caller.get(name);
        if (value != null) {
            variables.assign(name, value);
        }
    }

    private static int stdinRank(String typed, String operand) throws UsageException {
        if (operand.equalsIgnoreCase("none")) {
            return -1;
        }
        if (!operand.matches("\\d{1,9}")) {
            throw UsageException.badValue(typed, "a rank or 'none'", operand);
        }
        return Integer.parseInt(operand);
    }

    private static boolean bindsToCore(String typed, String operand) throws UsageException {
        if (!operand.equalsIgnoreCase("core") && !operand.equalsIgnoreCase("none")) {
            throw UsageException.badValue(typed, "'none' or 'core'", operand);
        }
        return operand.equalsIgnoreCase("core");
    }
}
