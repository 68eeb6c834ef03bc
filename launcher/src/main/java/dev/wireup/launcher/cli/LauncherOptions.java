package dev.wireup.launcher.cli;

import dev.wireup.supervisor.hosts.Allocation;
import dev.wireup.supervisor.hosts.Endpoint;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.LauncherCommand;
import dev.wireup.supervisor.spec.SharedSecret;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Decides what starts the daemons. */
final class LauncherOptions {
    private final Context context;
    private final Map<String, String> caller;
    private ClusterSpec.@Nullable Launcher launcher;
    private String program = "";
    private Optional<List<String>> arguments = Optional.empty();
    private @Nullable Endpoint listen;
    private @Nullable String secretFile;

    LauncherOptions(Context context) {
        this.context = context;
        caller = context.environment();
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
        // With another host in the list, a spawn may need daemons.
        boolean here = hosts == 1
                && (first.isThisMachine(context.host()) || first.name().equals(caller.get("SLURMD_NODENAME")));
        if (here && (!hostsNamed || (launcher == null && program.isEmpty()))) {
            return ClusterSpec.Launcher.NONE;
        }
        ClusterSpec.Launcher chosen = launcher == null ? usualFor(nodes, parameters) : launcher;
        if (chosen == ClusterSpec.Launcher.SLURM) {
            requireSlurmsNames(nodes);
        }
        return chosen;
    }

    LauncherCommand command(ClusterSpec.Launcher chosen, Parameters parameters) throws UsageException {
        return LauncherChoice.of(chosen == ClusterSpec.Launcher.SLURM, program, arguments, parameters);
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
        String wish = parameters
                .get(Parameter.LAUNCHER)
                .orElse(Setting.NONE)
                .value()
                .strip()
                .toLowerCase(Locale.ROOT);
        if (wish.equals("fork") && program.isEmpty()) {
            return ClusterSpec.Launcher.FORK;
        }
        HostList allocated = Allocation.ofSlurm(caller);
        boolean notSlurm = wish.equals("ssh") || wish.equals("rsh") || (wish.startsWith("^") && wish.contains("slurm"));
        boolean forSlurm = program.isEmpty() ? !notSlurm : program.endsWith("srun");
        if (forSlurm && nodes.stream().allMatch(node -> allocated.contains(node.host()))) {
            return ClusterSpec.Launcher.SLURM;
        }
        return program.isEmpty() ? ClusterSpec.Launcher.SSH_WHERE_NEEDED : ClusterSpec.Launcher.SSH;
    }

    private void requireSlurmsNames(List<Placement.Node> nodes) throws UsageException {
        HostList allocated = Allocation.ofSlurm(caller);
        for (Placement.Node node : nodes) {
            Host host = node.host();
            if (!host.user().isEmpty()) {
                throw new UsageException(
                        "srun cannot log in to " + host.name() + " as " + host.user() + "; -launcher ssh can");
            } else if (!allocated.spellingOf(host).equals(host.name())) {
                throw new UsageException("Slurm spells " + host.name() + " as " + allocated.spellingOf(host));
            }
        }
    }

    private static ClusterSpec.Launcher launcher(String typed, String operand) throws UsageException {
        return switch (operand.toLowerCase(Locale.ROOT)) {
            case "fork" -> ClusterSpec.Launcher.FORK;
            case "ssh" -> ClusterSpec.Launcher.SSH;
            case "slurm" -> ClusterSpec.Launcher.SLURM;
            case "manual" -> ClusterSpec.Launcher.MANUAL;
            default -> throw UsageException.badValue(typed, "'fork', 'ssh', 'slurm' or 'manual'", operand);
        };
    }
}
