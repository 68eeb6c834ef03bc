package dev.wireup.launcher.cli;

import dev.wireup.launcher.cli.option.Subcommand;
import dev.wireup.supervisor.input.UsageException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The options of a command other than {@code run}. A value is the next word, or follows {@code =}. */
final class CommandFlags {
    private final String command;
    private final Map<String, String> operands = new LinkedHashMap<>();
    private final Map<String, String> values = new HashMap<>();

    CommandFlags(Subcommand command) {
        this.command = "wireup " + command.words();
        command.options().forEach(option -> operands.put(option.own(), option.operands()));
    }

    /** Takes the next option, if it is the command's own. */
    boolean take(Deque<String> words) throws UsageException {
        String[] parts = words.element().split("=", 2);
        String name = "--" + parts[0].replaceFirst("^--?", "").toLowerCase(Locale.ROOT);
        if (!parts[0].startsWith("-") || !operands.containsKey(name)) {
            return false;
        }
        words.remove();
        boolean isSwitch = "".equals(operands.get(name));
        if (isSwitch && parts.length == 2) {
            throw new UsageException(name + " takes no value");
        }
        String value = isSwitch ? "" : parts.length == 2 ? parts[1] : words.poll();
        if (value == null) {
            throw new UsageException(name + " needs a value");
        }
        values.put(name, value);
        return true;
    }

    /** Takes every word. */
    CommandFlags takeAll(List<String> arguments) throws UsageException {
        for (String word : takeOptions(arguments)) {
            throw refusalOf(word);
        }
        return this;
    }

    /** Returns the words that are no options. */
    List<String> takeOptions(List<String> arguments) throws UsageException {
        var others = new ArrayList<String>();
        for (var words = new ArrayDeque<>(arguments); !words.isEmpty(); ) {
            if (!words.element().startsWith("-")) {
                others.add(words.remove());
            } else if (!take(words)) {
                throw refusalOf(words.element());
            }
        }
        return others;
    }

    private UsageException refusalOf(String word) {
        return new UsageException(command + " does not take " + UsageException.quoted(word)
                + (operands.isEmpty() ? "" : "; it takes " + String.join(", ", operands.keySet())));
    }

    boolean has(String name) {
        return values.containsKey(name);
    }

    String required(String name) throws UsageException {
        String value = values.get(name);
        if (value == null) {
            throw new UsageException(command + " needs " + name);
        }
        return value;
    }

    String optional(String name, String fallback) {
        return values.getOrDefault(name, fallback);
    }
}
