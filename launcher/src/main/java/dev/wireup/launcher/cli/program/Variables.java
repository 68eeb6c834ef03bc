package dev.wireup.launcher.cli.program;

import dev.wireup.launcher.cli.option.OptionUse;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the options of one program, or the global ones, say about the environment. */
public final class Variables {
    private final Map<String, String> assigned = new LinkedHashMap<>();
    private final Map<String, String> exported = new LinkedHashMap<>();
    private VariableEdits edits = new VariableEdits();
    private @Nullable Set<String> passed;
    private boolean passesAll;
    /** Of the global options only. */
    private final List<String> prefixes = new ArrayList<>();

    Variables copy() {
        var copy = new Variables();
        copy.assigned.putAll(assigned);
        copy.exported.putAll(exported);
        copy.passed = passed == null ? null : new HashSet<>(passed);
        copy.passesAll = passesAll;
        copy.edits = new VariableEdits().after(edits);
        return copy;
    }

    public VariableEdits edits() {
        return edits;
    }

    public void assign(String name, String value) {
        assigned.put(name, value);
    }

    /** Hydra takes both {@code NAME VALUE} and {@code NAME=VALUE}. Returns the name. */
    public String assign(OptionUse use) throws UsageException {
        String[] parts = use.next().split("=", 2);
        assign(Values.nonEmpty(use.typed(), parts[0]), parts.length == 2 ? parts[1] : use.next());
        return parts[0];
    }

    /** The value of a program's {@code -x}, which holds for the other programs only if they have none. */
    public void export(String name, String value) {
        exported.put(name, value);
    }

    public void dropExport(String name) {
        exported.remove(name);
    }

    public void assignUnlessSet(String name, String value, Map<String, String> caller) {
        assigned.putIfAbsent(name, caller.getOrDefault(name, value));
    }

    /** Lists add up. */
    public void passOnly(List<String> names) {
        passesAll = false;
        passed = passed == null ? new HashSet<>() : passed;
        passed.addAll(names);
    }

    public void passAlso(String prefix) {
        prefixes.add(prefix);
    }

    public void passAll() {
        passesAll = true;
        passed = null;
    }

    /** A program's own choice wins over the global one. */
    Optional<Set<String>> passed(Variables global, Map<String, String> caller) {
        Set<String> names = passed == null && !passesAll ? global.passed : passed;
        if (names == null) {
            return Optional.empty();
        }
        var inherited = new HashSet<>(caller.keySet());
        inherited.removeIf(
                name -> !names.contains(name) && global.prefixes.stream().noneMatch(name::startsWith));
        return Optional.of(inherited);
    }

    public Map<String, String> assigned() {
        return assigned;
    }

    public Map<String, String> assigned(Variables global) {
        var all = new LinkedHashMap<>(global.assigned);
        all.putAll(exported);
        all.putAll(assigned);
        return all;
    }
}
