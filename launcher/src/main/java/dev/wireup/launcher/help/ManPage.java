package dev.wireup.launcher.help;

import java.util.List;
import java.util.stream.Collectors;

/** The parts of the manual pages that come from the tables, in roff. */
public final class ManPage {
    private ManPage() {}

    public static String usageOf(List<CommandHelp> commands) {
        return commands.stream().map(command -> escaped(command.usage())).collect(Collectors.joining("\n.br\n"));
    }

    public static String of(List<CommandHelp> commands) {
        var roff = new StringBuilder();
        for (CommandHelp command : commands) {
            roff.append(".SS wireup ").append(command.name()).append('\n').append(prose(command.meaning()));
            command.options().forEach(option -> roff.append(of(option)));
        }
        return roff.toString().strip();
    }

    public static String of(String introduction, List<OptionGroup> groups) {
        var roff = new StringBuilder();
        for (String paragraph : introduction.split("\n\n", -1)) {
            roff.append(".PP\n").append(prose(paragraph));
        }
        for (OptionGroup group : groups) {
            roff.append(".SS ").append(group.title()).append('\n');
            group.options().forEach(option -> roff.append(of(option)));
        }
        return roff.toString().strip();
    }

    private static String of(OptionHelp option) {
        return ".TP\n\\fB" + escaped(option.heading()) + "\\fR\n" + prose(option.meaning());
    }

    private static String prose(String markdown) {
        return Prose.render(escaped(markdown), code -> "\\fB" + code + "\\fR") + "\n";
    }

    /** Otherwise roff would make hyphens of dashes, curl quotes, and take a dot at the start for a request. */
    private static String escaped(String text) {
        return "\\&" + text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq");
    }
}
