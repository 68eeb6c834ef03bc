package dev.wireup.launcher.cli.placement;

import dev.wireup.launcher.cli.option.Context;
import dev.wireup.launcher.cli.option.OptionUse;
import dev.wireup.launcher.cli.option.Parameter;
import dev.wireup.launcher.cli.option.Parameters;
import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.hosts.Endpoint;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.spec.AddedHosts;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.SharedSecret;
import dev.wireup.tree.RangeSet;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Decides what starts the daemons. */
public final class LauncherOptions {
    private final Context context;
    /** By their names for {@code -launcher}. */
    private final Map<String, BatchSystem> batchSystems = new LinkedHashMap<>();

    private BatchSystem batch = BatchSystem.NONE;
    /** The one that {@code -launcher} has named. */
    private BatchSystem namedBatch = BatchSystem.NONE;

    private ClusterSpec.@Nullable Launcher launcher;
    private String program = "";
    /** The batch system's program that {@code -launcher} has named, as Intel MPI's may; or empty. */
    private String namedProgram = "";
    /** The one that {@code -rmk} or its variable has named. */
    private @Nullable BatchSystem hostGiver;

    private Optional<List<String>> arguments = Optional.empty();
    private @Nullable Endpoint listen;
    private @Nullable String secretFile;

    LauncherOptions(Context context) {
        this.context = context;
        for (BatchSystem system : BatchSystem.all(context.environment())) {
            batchSystems.put(system.keyword(), system);
        }
        hostGiver = usualHostGiver();
    }

    void apply(OptionUse use, String operand) throws UsageException {
        String typed = use.typed();
        switch (use.option()) {
            case LAUNCHER -> launcher = launcher(typed, operand);
            case LAUNCHER_PROGRAM -> program = Values.nonEmpty(typed, operand);
            case LAUNCHER_ARGUMENTS -> arguments = Optional.of(Values.words(typed, operand));
            case BATCH_SYSTEM -> hostGiver = hostGiver(typed, operand);
            case LISTEN -> listen = Endpoint.parseFixed(typed, operand);
            case SECRET_FILE -> secretFile = Values.nonEmpty(typed, operand);
            default -> throw new IllegalArgumentException(typed + " is not about the launcher");
        }
    }

    /** The hosts of a job that names none. Empty outside an allocation. */
    HostList allocation() throws UsageException {
        if (hostGiver == null) {
            return BatchSystem.defaultHosts(context.environment(), context.files());
        }
        hostGiver.requireCompleteHosts();
        HostList hosts = hostGiver.hosts(context.files());
        if (hosts.isEmpty() && !hostGiver.equals(BatchSystem.NONE)) {
            throw new UsageException("-rmk names " + hostGiver.name() + ", but its variables name no hosts");
        }
        return hosts;
    }

    /** The hosts that the user has named, with the allocation's counts for those that lack one. */
    HostList withAllocatedSlots(HostList named) throws UsageException {
        return named.withSlotsOf(
                readableHostsOf(hostGiver == null ? BatchSystem.of(context.environment()) : hostGiver));
    }

    /** Naming the hosts is how a user gets round a batch system's file that is not there. */
    private HostList readableHostsOf(BatchSystem system) {
        try {
            return system.hosts(context.files());
        } catch (UsageException unreadable) {
            return new HostList();
        }
    }

    /** {@code hosts} counts those without a rank too. */
    ClusterSpec.Launcher choose(List<Placement.Node> nodes, int hosts, boolean hostsNamed, Parameters parameters)
            throws UsageException {
        Host first = nodes.get(0).host();
        // With another host in the list, a spawn may need daemons.
        boolean here = hosts == 1
                && (first.isThisMachine(context.host())
                        || BatchSystem.of(context.environment()).isOwnHost(first, context.host()));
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

    /** For a host that a spawn adds. It may lie outside the allocation that the others are in, or the reverse. */
    AddedHosts.Start startOf(Host host, Parameters parameters) throws UsageException {
        List<Placement.Node> alone = List.of(new Placement.Node(host, RangeSet.EMPTY));
        batch = namedBatch;
        ClusterSpec.Launcher chosen = launcher == null ? usualFor(alone, parameters) : launcher;
        if (chosen == ClusterSpec.Launcher.BATCH) {
            requireAllocatedNames(alone);
        }
        return new AddedHosts.Start(chosen, batch, command(parameters), secret());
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
        if (secretFile == null && !batch.secretVariable().isEmpty()) {
            return Optional.of(SharedSecret.inVariable(batch.secretVariable(), context.environment()));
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
            HostList allocated = readableHostsOf(system);
            boolean unwanted = requested.equals("ssh")
                    || requested.equals("rsh")
                    || (requested.startsWith("^")
                            && requested.replace("tm", "pbs").contains(system.keyword()));
            boolean wanted =
                    program.isEmpty() ? !unwanted && !system.launchProgram().isEmpty() : runs(system, program);
            if (wanted && nodes.stream().allMatch(node -> reaches(system, allocated, node.host()))) {
                batch = system;
                return ClusterSpec.Launcher.BATCH;
            }
        }
        return program.isEmpty() ? ClusterSpec.Launcher.SSH_WHERE_NEEDED : ClusterSpec.Launcher.SSH;
    }

    /** Under Slurm a daemon joins under Slurm's name for its host, so no other name will do. */
    private boolean reaches(BatchSystem system, HostList allocated, Host host) {
        if (system.startsAllAtOnce()) {
            return allocated.contains(host);
        }
        return host.user().isEmpty()
                && (allocated.underAnyName(host).isPresent()
                        || (!allocated.isEmpty() && host.isThisMachine(context.host())));
    }

    /** A variable's program counts only if it is of the launcher's kind. */
    private List<String> usualProgram(Parameters parameters) throws UsageException {
        Setting setting = parameters.get(Parameter.LAUNCHER_PROGRAM);
        // Open MPI's is a list of commands to try, such as "ssh -q : rsh".
        List<String> words = setting.source().contains("HYDRA_")
                ? List.of(setting.value())
                : Values.words(setting.source(), setting.value().split(":", 2)[0]);
        if (batch.equals(BatchSystem.NONE)) {
            boolean fits = !words.isEmpty();
            for (BatchSystem system : batchSystems.values()) {
                fits = fits && !(system.startsAllAtOnce() && runs(system, words.get(0)));
            }
            return fits ? words : List.of("ssh");
        } else if (!words.isEmpty() && runs(batch, words.get(0))) {
            return words;
        }
        String found = namedProgram.isEmpty() ? batch.launchProgram() : namedProgram;
        return List.of(found.isEmpty() ? batch.launchPrograms().get(0) : found);
    }

    private static boolean runs(BatchSystem system, String program) {
        for (String name : system.launchPrograms()) {
            if (program.endsWith(name)) {
                return true;
            }
        }
        return false;
    }

    private List<String> usualArguments(Parameters parameters) throws UsageException {
        boolean hasOwn = batch.equals(BatchSystem.NONE) || batch.startsAllAtOnce();
        List<String> own = hasOwn ? List.of(argumentsParameterOf(batch)) : List.of();
        for (List<String> names : List.of(own, Parameter.LAUNCHER_ARGUMENTS.names())) {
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
                throw new UsageException(batch.launchPrograms().get(0) + " cannot log in to " + host.name() + " as "
                        + host.user() + "; -launcher ssh can");
            } else if (batch.startsAllAtOnce() && !allocated.spellingOf(host).equals(host.name())) {
                throw new UsageException(batch.name() + " spells " + host.name() + " as " + allocated.spellingOf(host));
            } else if (!batch.startsAllAtOnce() && !reaches(batch, allocated, host)) {
                throw new UsageException(
                        host.name() + " is not in this " + batch.name() + " job; -launcher ssh can go there");
            }
        }
    }

    private ClusterSpec.Launcher launcher(String typed, String operand) throws UsageException {
        String name = operand.toLowerCase(Locale.ROOT);
        namedProgram = name.equals("pbsdsh") ? name : "";
        batch = batchSystems.getOrDefault(namedProgram.isEmpty() ? name : "pbs", BatchSystem.NONE);
        namedBatch = batch;
        if (!batch.equals(BatchSystem.NONE)) {
            return ClusterSpec.Launcher.BATCH;
        } else if (List.of("fork", "ssh", "manual").contains(name)) {
            return ClusterSpec.Launcher.valueOf(name.toUpperCase(Locale.ROOT));
        }
        String systems = String.join("', '", batchSystems.keySet());
        throw UsageException.badValue(typed, "'fork', 'ssh', '" + systems + "' or 'manual'", operand);
    }

    /** A variable is set for jobs outside an allocation too, so it counts only if its system has hosts to give. */
    private @Nullable BatchSystem usualHostGiver() {
        for (String variable : Parameter.BATCH_SYSTEM.names()) {
            String name =
                    context.environment().getOrDefault(variable, "").strip().toLowerCase(Locale.ROOT);
            BatchSystem named = batchSystems.get(name);
            if (name.equals("user")) {
                return BatchSystem.NONE;
            } else if (named != null && !readableHostsOf(named).isEmpty()) {
                return named;
            }
        }
        return null;
    }

    private BatchSystem hostGiver(String typed, String operand) throws UsageException {
        String name = operand.toLowerCase(Locale.ROOT);
        if (!name.equals("user") && !batchSystems.containsKey(name)) {
            throw UsageException.badValue(
                    typed, "'" + String.join("', '", batchSystems.keySet()) + "' or 'user'", operand);
        }
        return batchSystems.getOrDefault(name, BatchSystem.NONE);
    }

    /** Open MPI's parameter for options of the system's program, or of ssh if it has none for that. */
    public static String argumentsParameterOf(BatchSystem system) {
        return "plm_" + (system.startsAllAtOnce() ? system.keyword() : "rsh") + "_args";
    }
}
