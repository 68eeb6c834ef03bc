package dev.wireup.launcher.cli;

import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.spec.LauncherCommand;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds what stands for ssh or srun among the options and parameters. */
final class LauncherChoice {
    /** Slurm puts this in every job's variables for the others' srun. Ours needs none, and ssh would choke on it. */
    private static final String SLURMS_OWN = "--external-launcher";

    private LauncherChoice() {}

    /** The program and the arguments of the command line, where it has any, win over the parameters. */
    static LauncherCommand of(boolean srun, String program, Optional<List<String>> arguments, Parameters parameters)
            throws UsageException {
        List<String> agent = program.isEmpty() ? agent(srun, parameters) : List.of(program);
        var words = new ArrayList<>(agent.subList(1, agent.size()));
        words.addAll(arguments.isPresent() ? arguments.get() : arguments(srun, parameters));
        return new LauncherCommand(agent.get(0), List.copyOf(words));
    }

    private static List<String> agent(boolean srun, Parameters parameters) throws UsageException {
        Optional<Setting> setting = parameters.get(Parameter.LAUNCHER_PROGRAM);
        List<String> words = List.of();
        if (setting.isPresent() && setting.get().source().contains("HYDRA_")) {
            words = List.of(setting.get().value());
        } else if (setting.isPresent()) {
            // Open MPI's is a list of commands to try, such as "ssh -q : rsh".
            words = Values.words(setting.get().source(), setting.get().value().split(":", 2)[0]);
        }
        return !words.isEmpty() && words.get(0).endsWith("srun") == srun ? words : List.of(srun ? "srun" : "ssh");
    }

    private static List<String> arguments(boolean srun, Parameters parameters) throws UsageException {
        Parameter own = srun ? Parameter.SRUN_ARGUMENTS : Parameter.SSH_ARGUMENTS;
        for (Parameter parameter : List.of(own, Parameter.LAUNCHER_ARGUMENTS)) {
            Optional<Setting> setting = parameters.get(parameter);
            if (setting.isPresent()) {
                var words = new ArrayList<>(
                        Values.words(setting.get().source(), setting.get().value()));
                words.remove(SLURMS_OWN);
                if (!words.isEmpty()) {
                    return words;
                }
            }
        }
        return List.of();
    }
}
