package dev.wireup.launcher.cli.program;

import dev.wireup.launcher.cli.option.Context;
import dev.wireup.launcher.cli.option.OptionUse;
import dev.wireup.launcher.cli.option.Parameter;
import dev.wireup.launcher.cli.option.Parameters;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.files.BytePaths;
import dev.wireup.stepd.program.LinkedMpi;
import dev.wireup.supervisor.input.Setting;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import java.io.File;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Open MPI's files of parameters: those that {@code --tune} names, and those that its launcher always reads. */
public final class ParameterFiles {
    private static final int MAX_FILE_MEBIBYTES = 1;

    private final List<String> tuned = new ArrayList<>();

    public void add(OptionUse use) throws UsageException {
        tuned.addAll(Values.names(use.nextName()));
    }

    /**
     * What the files of {@code --tune} set gives way to the options, and a parameter to the caller's variables. Returns
     * the variables that they have set.
     */
    public Map<String, String> applyTo(Variables variables, Context context, LinkedMpi library) throws UsageException {
        var set = new LinkedHashMap<String, String>();
        for (String path : tuned) {
            if (library.kind() == LinkedMpi.Kind.INTEL) {
                // Intel's option of that name is for the library.
                set.putIfAbsent("I_MPI_TUNING_BIN", path);
                continue;
            }
            read(context, path, true).forEach((name, setting) -> {
                if (!name.contains("_MCA_") || !context.environment().containsKey(name)) {
                    set.putIfAbsent(name, setting.value());
                }
            });
        }
        set.keySet().removeAll(variables.assigned().keySet());
        variables.assigned().putAll(set);
        return set;
    }

    /** Each file's parameters under their variables' names, the file that wins first. */
    public static List<Map<String, Setting>> usual(Context context, LinkedMpi library, Parameters parameters)
            throws UsageException {
        var stronger = new ArrayList<>(pathsIn(parameters.get(Parameter.TUNED_FILES)));
        var paths = new ArrayList<String>();
        String home = context.environment().getOrDefault("HOME", "");
        if (!home.isEmpty()) {
            paths.addAll(List.of(home + "/.openmpi/mca-params.conf", home + "/.prte/mca-params.conf"));
        }
        String prefix = context.environment().getOrDefault("OPAL_PREFIX", "");
        if (library.isOpenMpi() && !(prefix + library.folder()).isEmpty()) {
            // A distribution keeps them in /etc.
            String folder = !prefix.isEmpty()
                    ? prefix + "/etc"
                    : library.folder().matches("/usr/lib(64)?(/[^/]*-linux-gnu.*)?")
                            ? "/etc/openmpi"
                            : library.folder() + "/../etc";
            stronger.add(0, folder + "/openmpi-mca-params-override.conf");
            paths.addAll(List.of(folder + "/openmpi-mca-params.conf", folder + "/prte-mca-params.conf"));
        }
        var files = new ArrayList<Map<String, Setting>>();
        Setting listed = parameters.get(Parameter.FILES);
        stronger.addAll(listed.isGiven() ? pathsIn(listed) : paths);
        for (String path : stronger) {
            var file = new File(ByteStrings.text(BytePaths.resolve(context.directory(), path)));
            if (file.isFile() && file.canRead()) {
                files.add(read(context, path, false));
            }
        }
        return files;
    }

    private static List<String> pathsIn(Setting list) {
        return list.isGiven() ? Values.names(list.value().replace(':', ',')) : List.of();
    }

    /** Unless it is {@code strict}, a line that makes no sense is the library's to complain of. */
    private static Map<String, Setting> read(Context context, String path, boolean strict) throws UsageException {
        var settings = new LinkedHashMap<String, Setting>();
        int number = 0;
        for (String text : context.files().lines(path, MAX_FILE_MEBIBYTES)) {
            number++;
            String line = text.strip();
            if (line.isEmpty() || line.startsWith("#") || line.startsWith("//")) {
                continue;
            }
            try {
                String where = ByteStrings.readable(path) + ":" + number + ": ";
                variablesIn(line, context.environment())
                        .forEach((name, value) -> settings.put(
                                name,
                                new Setting(where + ByteStrings.readable(name.replaceFirst(".*_MCA_", "")), value)));
            } catch (UsageException e) {
                if (strict) {
                    throw e.at(path, number);
                }
            }
        }
        return settings;
    }

    /** A line is {@code NAME = VALUE}, or any number of {@code -mca NAME VALUE} and {@code -x NAME=VALUE}. */
    private static Map<String, String> variablesIn(String line, Map<String, String> caller) throws UsageException {
        var variables = new LinkedHashMap<String, String>();
        String[] sides = line.split("=", 2);
        if (sides.length == 2 && sides[0].strip().matches("\\w+")) {
            String value = sides[1].replaceFirst("\\s#.*", "").strip();
            variables.put("OMPI_MCA_" + sides[0].strip(), value.replaceFirst("^([\"'])(.*)\\1$", "$2"));
            return variables;
        }
        var all = new ArrayList<String>();
        Values.addWords(line.replaceAll("(-x\\s+\\w+)\\s*=\\s*", "$1="), true, all);
        for (var words = new ArrayDeque<>(all); !words.isEmpty(); ) {
            String word = words.remove();
            if (word.matches("--?x") && !words.isEmpty()) {
                String[] parts = words.remove().split("=", 2);
                String value = parts.length == 2 ? parts[1] : caller.get(parts[0]);
                if (value != null) {
                    variables.put(Values.nonEmpty(word, parts[0]), value);
                }
            } else if (word.matches("--?(prte|pmix)?mca") && words.size() >= 2) {
                String owner = word.contains("prte") ? "PRTE" : word.contains("pmix") ? "PMIX" : "OMPI";
                variables.put(owner + "_MCA_" + words.remove(), words.remove());
            } else {
                throw UsageException.badValue("a line", "NAME = VALUE, -mca NAME VALUE or -x NAME=VALUE", line);
            }
        }
        return variables;
    }
}
