package dev.wireup.launcher.help;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The parts of the manual's page of options that come from the tables. */
public final class MarkdownTables {
    private MarkdownTables() {}

    public static String of(String introduction, List<OptionGroup> groups) {
        var page = new StringBuilder(introduction.strip()).append('\n');
        for (OptionGroup group : groups) {
            page.append("\n### ").append(group.title()).append("\n\n");
            page.append(head("Hydra, Intel MPI", "Open MPI", "Wireup only", "Value", "Meaning"));
            for (OptionHelp option : group.options()) {
                page.append(row(
                        spellings(option.hydra()),
                        spellings(option.openMpi()),
                        spellings(option.own()),
                        code(option.operands()),
                        option.meaning()));
            }
        }
        return page.toString();
    }

    public static String of(List<CommandHelp> commands) {
        var page = new StringBuilder();
        for (CommandHelp command : commands) {
            page.append("\n### wireup ").append(command.name()).append("\n\n");
            page.append(code(command.usage())).append("\n\n");
            page.append(command.meaning().strip()).append('\n');
            page.append(command.options().isEmpty() ? "" : "\n" + head("Option", "Value", "Meaning"));
            for (OptionHelp option : command.options()) {
                page.append(row(spellings(option.own()), code(option.operands()), option.meaning()));
            }
        }
        return page.toString();
    }

    private static String head(String... titles) {
        return row(titles) + "|---".repeat(titles.length) + "|\n";
    }

    private static String row(String... cells) {
        return Stream.of(cells)
                .map(cell -> cell.isEmpty() ? " " : " " + Prose.oneLine(cell).replace("|", "\\|") + " ")
                .collect(Collectors.joining("|", "|", "|\n"));
    }

    private static String spellings(String words) {
        return OptionHelp.wordsOf(words).stream().map(MarkdownTables::code).collect(Collectors.joining(", "));
    }

    private static String code(String text) {
        return text.isEmpty() ? "" : "`" + text + "`";
    }
}
