package dev.wireup.launcher.cli.option;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A job's {@link Parameter}s. Those that {@code -mca} or {@code -genv} sets win over the caller's variables. */
public final class Parameters {
    private static final int MCA_PREFIX_LENGTH = "OMPI_MCA_".length();

    /** The one that wins comes first. */
    private final List<Map<String, Setting>> layers = new ArrayList<>();

    /** Refuses a parameter that would make Open MPI's launcher run another job than we would. */
    public Parameters(Map<String, String> assigned, Map<String, String> caller) throws UsageException {
        add(0, collect(assigned, true));
        add(1, collect(caller, false));
    }

    /** What {@code --tune} has set stands between the options and the caller's variables. */
    public void addTuned(Map<String, String> assigned) throws UsageException {
        add(1, collect(assigned, true));
    }

    /** Takes what Open MPI's files say about placement, where no variable says it. The rest is the library's. */
    public void addFiles(List<Map<String, Setting>> files) throws UsageException {
        for (Map<String, Setting> file : files) {
            var settings = new HashMap<String, Setting>();
            file.forEach((name, setting) -> {
                String key = name.contains("_MCA_") ? plain(name.substring(MCA_PREFIX_LENGTH)) : "";
                if (key.matches("(rmaps|hwloc|mapby|bindto|rankby|rankfile|default_|set_default_slots|max_vm_size"
                        + "|display_alloc|ras_base_display_alloc|do_not_launch).*")) {
                    settings.put(key, setting);
                }
            });
            add(layers.size(), settings);
        }
    }

    private void add(int place, Map<String, Setting> layer) throws UsageException {
        for (Map.Entry<String, Setting> entry : layer.entrySet()) {
            Setting setting = entry.getValue();
            boolean idle = setting.value().isBlank();
            for (Map<String, Setting> stronger : layers.subList(0, place)) {
                idle |= stronger.containsKey(entry.getKey());
            }
            String advice = idle ? null : adviceOn(entry.getKey(), setting);
            if (advice != null) {
                throw UsageException.unsupported(setting.shown(), advice);
            }
        }
        layers.add(place, layer);
    }

    /** {@link Setting#NONE} if it is not set. */
    public Setting get(Parameter parameter) {
        return firstOf(parameter.names());
    }

    /** An empty value on the command line takes back a variable. */
    public Setting firstOf(List<String> names) {
        for (Map<String, Setting> settings : layers) {
            for (String name : names) {
                Setting setting = settings.get(name);
                if (setting != null) {
                    return setting.value().isBlank() ? Setting.NONE : setting;
                }
            }
        }
        return Setting.NONE;
    }

    public boolean isOn(Parameter parameter) throws UsageException {
        return get(parameter).isGiven() && isOn(get(parameter));
    }

    /** For one that is on unless it is set. */
    public boolean isOff(Parameter parameter) throws UsageException {
        return get(parameter).isGiven() && !isOn(parameter);
    }

    private static boolean isOn(Setting setting) throws UsageException {
        return Values.truth(setting.source(), setting.value());
    }

    private static Map<String, Setting> collect(Map<String, String> variables, boolean typed) {
        var settings = new HashMap<String, Setting>();
        for (Map.Entry<String, String> variable : variables.entrySet()) {
            String name = variable.getKey();
            if (!typed && variable.getValue().isBlank()) {
                continue;
            }
            if (name.startsWith("OMPI_MCA_") || name.startsWith("PRTE_MCA_")) {
                String parameter = name.substring(MCA_PREFIX_LENGTH);
                String key = plain(parameter);
                String source = ByteStrings.readable(typed ? "-mca " + parameter : name);
                if (name.startsWith("OMPI") || !settings.containsKey(key)) {
                    settings.put(key, new Setting(source, variable.getValue()));
                }
            } else if (name.startsWith("I_MPI_")
                    || name.equals("HWLOC_XMLFILE")
                    || name.equals("WIREUP_LIKE")
                    || (!typed && (name.startsWith("HYDRA_") || name.startsWith("MPIEXEC_")))) {
                settings.put(name, new Setting(name, variable.getValue()));
            }
        }
        return settings;
    }

    private static String plain(String parameter) {
        boolean prefixed = parameter.startsWith("orte_") || parameter.startsWith("prte_");
        return (prefixed ? parameter.substring("orte_".length()) : parameter).replace("plm_ssh_", "plm_rsh_");
    }

    /** Null for a parameter that we obey, that is the library's, or that changes nothing that a job can see. */
    private static @Nullable String adviceOn(String name, Setting setting) throws UsageException {
        return switch (name) {
            case "rmaps_base_bynode", "rmaps_base_bycore", "rmaps_base_pernode", "rmaps_ppr_pernode" ->
                isOn(setting) ? "use --map-by" : null;
            case "hwloc_base_bind_to_core", "hwloc_base_bind_to_socket" -> isOn(setting) ? "use --bind-to" : null;
            case "rmaps" -> setting.value().strip().matches("mindist|resilient|lsf") ? "use --map-by" : null;
            case "rmaps_rank_file_physical" -> isOn(setting) ? "list the kernel's CPUs with -bind-to user:LIST" : null;
            case "rmaps_dist_device" -> "use --map-by";
            case "hwloc_base_slot_list" -> Refusal.CPU_MAPS.advice();
            case "hwloc_default_mem_alloc_policy" -> setting.value().equals("none") ? null : "use -membind";
            case "I_MPI_BIND_ORDER", "I_MPI_HBW_POLICY" -> "use -membind";
            case "I_MPI_OFFLOAD_PIN" -> isOn(setting) ? "use -gpus-per-proc" : null;
            case "set_default_slots_override" -> isOn(setting) ? "use -ppn" : null;
            case "I_MPI_OFFLOAD_DEVICES",
                    "I_MPI_OFFLOAD_CELL",
                    "I_MPI_OFFLOAD_DEVICE_LIST",
                    "I_MPI_OFFLOAD_CELL_LIST",
                    "I_MPI_OFFLOAD_DOMAIN",
                    "I_MPI_OFFLOAD_DOMAIN_SIZE" -> "use -gpus-per-proc, and list the GPUs in their vendor's variable";
            case "I_MPI_HYDRA_HOSTS_GROUP" -> "use -hosts";
            case "rmaps_base_n_pernode",
                    "rmaps_ppr_n_pernode",
                    "rmaps_base_n_persocket",
                    "rmaps_ppr_n_persocket",
                    "rmaps_base_pattern",
                    "rmaps_ppr_pattern",
                    "rmaps_base_cpus_per_proc",
                    "rmaps_base_cpus_per_rank" -> "use --map-by";
            case "server" -> Refusal.SERVER.advice();
            case "xterm" -> Refusal.X_WINDOWS.advice();
            case "default_dash_host" -> "use -host";
            case "fork_agent", "exec_agent" -> "put that command before the program";
            case "launch_agent" -> Refusal.LAUNCH_AGENT.advice();
            case "mca_base_env_list_delimiter" -> setting.value().equals(";") ? null : "use -x for each variable";
            case "HYDRA_CONFIG_FILE" -> "use -configfile";
            case "HYDRA_ENV" -> setting.value().equals("all") ? null : "use -genvnone";
            default -> null;
        };
    }
}
