package dev.wireup.launcher.cli;

import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.hosts.Endpoint;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.SharedSecret;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Decides what starts the daemons. */
final class LauncherOptions {
    private final Context context;
    /** Those that can start daemons, by their names for {@code -launcher}. */
    private final Map<String, BatchSystem> batchSystems = new LinkedHashMap<>();

    private BatchSystem batch = BatchSystem.NONE;
    private ClusterSpec.@Nullable Launcher launcher;
    private String program = "";
    private Optional<List<String>> arguments = Optional.empty();
    private @Nullable Endpoint listen;
    private @Nullable String secretFile;

    LauncherOptions(Context context) {
        this.context = context;
        for (BatchSystem system : BatchSystem.all(context.environment())) {
            if (!system.launchProgram().isEmpty()) {
                batchSystems.put(nameOf(system), system);
            }
        }
    }

    void apply(OptionUse use, String operand) throws UsageException {
        String typed = use.typed();
        switch (use.option()) {
            case LAUNCHER -> launcher = launcher(typed, operand);
            case LAUNCHER_PROGRAM -> program = Values.nonEmpty(typed, operand);
            case LAUNCHER_ARGUMENTS -> arguments = Optional.of(Values.words(typed, operand));
            case LISTEN -> listen = Endpoint.parseFixed(typed, operand);
            case SECRET_FILE -> secretFile = Values.nonEmpty(typed, operand);
            default -> throw new IllegalArgumentException(typed + " is not about the launcher");
        }
    }

    /** {@code hosts} counts those without a rank too. */
    ClusterSpec.Launcher choose(List<Placement.Node> nodes, int hosts, boolean hostsNamed, Parameters parameters)
            throws UsageException {
        Host first = nodes.get(0).host();
        String nodeName = BatchSystem.of(context.environment()).nodeName();
        // With another host in the list, a spawn may need daemons.
        boolean here = hosts == 1
                && (first.isThisMachine(context.host()) || first.name().equals(nodeName));
        if (here && (!hostsNamed || (launcher == null && program.isEmpty()))) {
            batch = BatchSystem.NONE;
            return ClusterSpec.Launcher.NONE;
        }
        ClusterSpec.Launcher chosen = launcher == null ? usualFor(nodes, parameters) : launcher;
        if (chosen == ClusterSpec.Launcher.BATCH) {
            requireAllocatedNames(nodes);
        }
        return chosen;
    }

    /** The system that {@link #choose} has chosen to start the daemons, or none. */
    BatchSystem batch() {
        return batch;
    }

    /** The program and the arguments of the command line, where it has any, win over the parameters. */
    ClusterSpec.LauncherCommand command(Parameters parameters) throws UsageException {
        List<String> agent = program.isEmpty() ? usualProgram(parameters) : List.of(program);
        var words = new ArrayList<>(agent.subList(1, agent.size()));
        words.addAll(arguments.isPresent() ? arguments.get() : usualArguments(parameters));
        return new ClusterSpec.LauncherCommand(agent.get(0), List.copyOf(words));
    }

    Optional<SharedSecret> secret() throws UsageException {
        if (secretFile != null && listen == null && secretFile.matches("/dev/(stdin|fd/.*)|/proc/self/.*")) {
            throw UsageException.badValue("--secret-file", "a file that every daemon can open", secretFile);
        }
        return secretFile == null ? Optional.empty() : Optional.of(SharedSecret.read(context.files(), secretFile));
    }

    Optional<Endpoint> listen(boolean hostsNamed) throws UsageException {
        if (launcher != ClusterSpec.Launcher.MANUAL && listen == null) {
            return Optional.empty();
        } else if (launcher != ClusterSpec.Launcher.MANUAL || listen == null || secretFile == null) {
            throw new UsageException("-launcher manual, --listen and --secret-file go together");
        } else if (!hostsNamed) {
            throw new UsageException("-launcher manual needs the daemons' names, from -hosts or a hostfile");
        }
        return Optional.of(listen);
    }

    /** A variable is set for all of a shell's jobs, so unlike an option it sends no ssh to this machine. */
    private ClusterSpec.Launcher usualFor(List<Placement.Node> nodes, Parameters parameters) throws UsageException {
        String requested = parameters.get(Parameter.LAUNCHER).value().strip().toLowerCase(Locale.ROOT);
        if (requested.equals("fork") && program.isEmpty()) {
            return ClusterSpec.Launcher.FORK;
        }
        for (BatchSystem system : batchSystems.values()) {
            HostList allocated = system.hosts(context.files());
            boolean unwanted = requested.equals("ssh")
                    || requested.equals("rsh")
                    || (requested.startsWith("^") && requested.contains(nameOf(system)));
            boolean wanted = program.isEmpty() ? !unwanted : program.endsWith(system.launchProgram());
            if (wanted && nodes.stream().allMatch(node -> allocated.contains(node.host()))) {
                batch = system;
                return ClusterSpec.Launcher.BATCH;
            }
        }
        return program.isEmpty() ? ClusterSpec.Launcher.SSH_WHERE_NEEDED : ClusterSpec.Launcher.SSH;
    }

    /** A variable's program counts only if it is of the launcher's kind. */
    private List<String> usualProgram(Parameters parameters) throws UsageException {
        Setting setting = parameters.get(Parameter.LAUNCHER_PROGRAM);
        // Open MPI's is a list of commands to try, such as "ssh -q : rsh".
        List<String> words = setting.source().contains("HYDRA_")
                ? List.of(setting.value())
                : Values.words(setting.source(), setting.value().split(":", 2)[0]);
        boolean fits = !words.isEmpty();
        for (BatchSystem system : batchSystems.values()) {
            fits = fits && words.get(0).endsWith(system.launchProgram()) == system.equals(batch);
        }
        return fits ? words : List.of(batch.launchProgram().isEmpty() ? "ssh" : batch.launchProgram());
    }

    private List<String> usualArguments(Parameters parameters) throws UsageException {
        for (List<String> names : List.of(List.of(argumentsParameterOf(batch)), Parameter.LAUNCHER_ARGUMENTS.names())) {
            Setting setting = parameters.firstOf(names);
            var words = new ArrayList<>(Values.words(setting.source(), setting.value()));
            for (BatchSystem system : batchSystems.values()) {
                words.removeAll(system.injectedOptions());
            }
            if (!words.isEmpty()) {
                return words;
            }
        }
        return List.of();
    }

    private void requireAllocatedNames(List<Placement.Node> nodes) throws UsageException {
        HostList allocated = batch.hosts(context.files());
        for (Placement.Node node : nodes) {
            Host host = node.host();
            if (!host.user().isEmpty()) {
                throw new UsageException(batch.launchProgram() + " cannot log in to " + host.name() + " as "
                        + host.user() + "; -launcher ssh can");
            } else if (!allocated.spellingOf(host).equals(host.name())) {
                throw new UsageException(batch.name() + " spells " + host.name() + " as " + allocated.spellingOf(host));
            }
        }
    }

    private ClusterSpec.Launcher launcher(String typed, String operand) throws UsageException {
        String name = operand.toLowerCase(Locale.ROOT);
        batch = batchSystems.getOrDefault(name, BatchSystem.NONE);
        if (batchSystems.containsKey(name)) {
            return ClusterSpec.Launcher.BATCH;
        } else if (List.of("fork", "ssh", "manual").contains(name)) {
            return ClusterSpec.Launcher.valueOf(name.toUpperCase(Locale.ROOT));
        }
        String systems = String.join("', '", batchSystems.keySet());
        throw UsageException.badValue(typed, "'fork', 'ssh', '" + systems + "' or 'manual'", operand);
    }

    /** Open MPI's parameter for options of the system's program, or of ssh if the system has none. */
    static String argumentsParameterOf(BatchSystem system) {
        return "plm_" + (system.launchProgram().isEmpty() ? "rsh" : nameOf(system)) + "_args";
    }

    private static String nameOf(BatchSystem system) {
        return system.name().toLowerCase(Locale.ROOT);
    }
}
