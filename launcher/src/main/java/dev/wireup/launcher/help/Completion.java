package dev.wireup.launcher.help;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The tables as shell functions, which bash and zsh read alike. They describe a value by its <em>kinds</em>, with
 * commas between them: a word that stands for itself, or one such as {@code @file} that the shell looks up. Kinds that
 * start with {@code ?} are those of a value that may be left out.
 */
public final class Completion {
    private static final String ANYTHING = "@text";
    private static final Map<String, String> KINDS = Map.ofEntries(
            Map.entry("FILE", "@file"),
            Map.entry("FILES", "@file,@list"),
            Map.entry("DIR", "@folder"),
            Map.entry("DIRS", "@folder"),
            Map.entry("PROGRAM", "@program"),
            Map.entry("COMMAND", "@program"),
            Map.entry("HOST", "@host"),
            Map.entry("HOSTS", "@host,@list"),
            Map.entry("INTERFACE", "@interface"),
            Map.entry("SIGNALS", "@signal,@list"),
            Map.entry("NAMES", "@variable,@list"),
            Map.entry("LIST", "@list"),
            Map.entry("VARIABLE", "@variable"),
            Map.entry("POOL", "@pool"),
            Map.entry("JOB", "@job"));

    private Completion() {}

    /** With {@code described}, each command and option is followed by a colon and what it does. */
    public static String functions(List<CommandHelp> commands, boolean described) {
        var names = new ArrayList<String>();
        var options = new StringBuilder();
        var operands = new StringBuilder();
        var arguments = new StringBuilder();
        for (CommandHelp command : commands) {
            names.add(item(command.name(), command.meaning(), described));
            var spellings = new ArrayList<String>();
            for (OptionHelp option : Stream.concat(command.options().stream(), command.ofMpiexec().stream())
                    .toList()) {
                option.spellings().forEach(spelling -> spellings.add(item(spelling, option.meaning(), described)));
            }
            options.append(branch(quoted(command.name()), spellings));
            command.options().forEach(option -> operands.append(operandsOf(quoted(command.name() + ":"), option)));
            arguments.append(branch(quoted(command.name()), List.of(quoted(kindsOfArguments(command)))));
        }
        commands.stream()
                .flatMap(command -> command.ofMpiexec().stream())
                .distinct()
                .forEach(option -> operands.append(operandsOf("*:", option)));
        return "_wireup_commands() {\n    reply=(" + String.join(" ", names) + ")\n}\n"
                + function("_wireup_options", "$1", options)
                + function("_wireup_operands", "$1:$2", operands)
                + function("_wireup_arguments", "$1", arguments);
    }

    /** The values that are offered word for word. */
    public static List<String> choicesOf(OptionHelp option) {
        List<String> operands = OptionHelp.wordsOf(option.operands());
        return operands.size() != 1
                ? List.of()
                : kindsOf(operands.get(0), option)
                        .filter(kind -> !kind.startsWith("@"))
                        .toList();
    }

    private static String operandsOf(String command, OptionHelp option) {
        if (option.operands().isEmpty()) {
            return "";
        }
        return branch(
                option.names().stream().map(name -> command + name).collect(Collectors.joining("|")),
                OptionHelp.wordsOf(option.operands()).stream()
                        .map(operand -> quoted((operand.startsWith("[") ? "?" : "")
                                + kindsOf(operand, option).collect(Collectors.joining(","))))
                        .toList());
    }

    private static Stream<String> kindsOf(String operand, OptionHelp option) {
        // What is in brackets after a word, as in kary[:K], is for the user to add.
        String bare = operand.replaceAll("^\\[|(?<=\\w)\\[[^]]*]|]$", "");
        return Stream.concat(
                option.offered().stream(),
                Stream.of(bare.split("\\|", -1))
                        .map(word -> word.matches("[a-z\\d+-]+|SYSTEM|INFINITE")
                                ? word
                                : KINDS.getOrDefault(word, ANYTHING)));
    }

    /** Of the words that follow the options. */
    private static String kindsOfArguments(CommandHelp command) {
        return Stream.of(command.arguments()
                        .replaceAll("--[\\w-]+ [A-Z:]+|HOST:PORT", "")
                        .split("[^A-Z]+", -1))
                .filter(KINDS::containsKey)
                .map(KINDS::get)
                .distinct()
                .collect(Collectors.joining(","));
    }

    private static String item(String word, String meaning, boolean described) {
        return quoted(described ? word + ":" + Prose.firstSentence(meaning) : word);
    }

    private static String branch(String pattern, List<String> words) {
        return "    " + pattern + ") reply=(" + String.join(" ", words) + ") ;;\n";
    }

    private static String function(String name, String subject, CharSequence branches) {
        return "\n" + name + "() {\n    reply=()\n    case " + subject + " in\n" + branches + "    esac\n}\n";
    }

    private static String quoted(String word) {
        return word.matches("[\\w-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }
}
