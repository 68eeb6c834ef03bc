package dev.wireup.launcher.help;

import java.util.List;
import java.util.stream.Collectors;
import org.apache.commons.text.WordUtils;

/** The text of {@code --help}. */
public final class HelpText {
    private static final int WIDTH = 80;

    private HelpText() {}

    /** The commands' lines of usage, and then what each does and takes. */
    public static String of(List<CommandHelp> commands) {
        var text = new StringBuilder("Usage: ")
                .append(commands.stream().map(CommandHelp::usage).collect(Collectors.joining("\n       ")))
                .append('\n');
        for (CommandHelp command : commands) {
            text.append(commands.size() == 1 ? "\n" : "\nwireup " + command.name() + "\n")
                    .append(wrapped(Prose.plain(command.meaning()), commands.size() == 1 ? 0 : 2));
            command.options().forEach(option -> text.append(of(option)));
        }
        return text.toString();
    }

    /** The introduction has empty lines between its paragraphs. */
    public static String of(String introduction, List<OptionGroup> groups) {
        var text = new StringBuilder();
        for (String paragraph : introduction.split("\n\n", -1)) {
            text.append('\n').append(wrapped(Prose.plain(paragraph), 0));
        }
        for (OptionGroup group : groups) {
            text.append('\n').append(group.title()).append(":\n");
            group.options().forEach(option -> text.append(of(option)));
        }
        return text.toString();
    }

    private static String of(OptionHelp option) {
        return wrapped(option.heading(), 2) + wrapped(Prose.plain(option.meaning()), 6);
    }

    private static String wrapped(String text, int indent) {
        return WordUtils.wrap(text, WIDTH - indent, "\n", false).indent(indent);
    }
}
