package dev.wireup.launcher.cli.program;

import dev.wireup.launcher.cli.option.Option;
import dev.wireup.launcher.cli.option.OptionUse;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.LaunchSpec;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/** Open MPI 5's options that set, unset and extend variables. They apply in order, after the other options. */
public final class VariableEdits {
    /** A program of a config file has copies of those before the file, and must not apply them twice. */
    private final Set<Edit> edits = new LinkedHashSet<>();

    /** The use tells two edits apart that are spelled alike. */
    private record Edit(OptionUse use, String name, String separator, String value) {}

    public void add(OptionUse use) throws UsageException {
        String operand = use.nextName();
        int end = operand.length();
        if (use.option() == Option.UNSET_ENV) {
            edits.add(new Edit(use, operand, "", ""));
        } else if (use.option() == Option.SET_ENV) {
            String[] parts = operand.split("=", 2);
            if (parts.length < 2 || parts[0].isEmpty()) {
                throw UsageException.badValue(use.typed(), "NAME=VALUE", operand);
            }
            edits.add(new Edit(use, parts[0], "", parts[1]));
        } else if (operand.matches("[^=\\[]+\\[.]")) {
            edits.add(new Edit(use, operand.substring(0, end - 3), operand.substring(end - 2, end - 1), use.next()));
        } else {
            throw UsageException.badValue(use.typed(), "a name and its separator, as in 'PATH[:]'", operand);
        }
    }

    public VariableEdits after(VariableEdits earlier) {
        var both = new VariableEdits();
        both.edits.addAll(earlier.edits);
        both.edits.addAll(edits);
        return both;
    }

    public LaunchSpec.Program applyTo(LaunchSpec.Program program, Map<String, String> caller) {
        LaunchSpec.Program edited = program;
        for (Edit edit : edits) {
            var assigned = new LinkedHashMap<>(edited.assigned());
            var withheld = new ArrayList<>(edited.withheld());
            String name = edit.name();
            String old = assigned.getOrDefault(name, edited.inherits(name) ? caller.getOrDefault(name, "") : "");
            String separator = old.isEmpty() ? "" : edit.separator();
            switch (edit.use().option()) {
                case UNSET_ENV -> {
                    withheld.add(name);
                    assigned.remove(name);
                }
                case PREPEND_ENV -> assigned.put(name, edit.value() + separator + old);
                case APPEND_ENV -> assigned.put(name, old + separator + edit.value());
                default -> assigned.put(name, edit.value());
            }
            edited = edited.withVariables(assigned, withheld);
        }
        return edited;
    }
}
