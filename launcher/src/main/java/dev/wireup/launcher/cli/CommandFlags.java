package dev.wireup.launcher.cli;

import dev.wireup.launcher.cli.option.Subcommand;
import dev.wireup.launcher.help.OptionHelp;
import dev.wireup.supervisor.input.UsageException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The options of a command other than {@code run}. Each has one value, as the next word or after {@code =}. */
final class CommandFlags {
    private final String command;
    private final List<String> names;
    private final Map<String, String> values = new HashMap<>();

    CommandFlags(Subcommand command) {
        this.command = "wireup " + command.words();
        names = command.options().stream().map(OptionHelp::own).toList();
    }

    /** Takes the next option, if it is the command's own. */
    boolean take(Deque<String> words) throws UsageException {
        String[] parts = words.element().split("=", 2);
        String name = "--" + parts[0].replaceFirst("^--?", "").toLowerCase(Locale.ROOT);
        if (!parts[0].startsWith("-") || !names.contains(name)) {
            return false;
        }
        words.remove();
        String value = parts.length == 2 ? parts[1] : words.poll();
        if (value == null) {
            throw new UsageException(name + " needs a value");
        }
        values.put(name, value);
        return true;
    }

    /** Takes every word. */
    CommandFlags takeAll(List<String> arguments) throws UsageException {
        for (var words = new ArrayDeque<>(arguments); !words.isEmpty(); ) {
            if (!take(words)) {
                throw new UsageException(command + " does not take " + UsageException.quoted(words.element())
                        + (names.isEmpty() ? "" : "; it takes " + String.join(", ", names)));
            }
        }
        return this;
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
