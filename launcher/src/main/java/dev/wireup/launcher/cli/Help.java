package dev.wireup.launcher.cli;

import dev.wireup.launcher.cli.option.Meanings;
import dev.wireup.launcher.cli.option.Subcommand;
import dev.wireup.launcher.help.CommandHelp;
import dev.wireup.launcher.help.HelpText;
import dev.wireup.launcher.help.OptionGroup;
import dev.wireup.supervisor.spec.Version;
import java.util.List;
import java.util.stream.Stream;

/** The texts of {@code --help} and {@code --version}. */
final class Help {
    /** What the options' texts take for granted. */
    static final String INTRODUCTION = """
            A job runs one or more programs, with a colon between them. Each process of the job is a rank. A host has
            slots, which say how many ranks it gets. Wireup runs a daemon on each host, which starts the ranks there.
            A fence is a wait for all ranks that goes through Wireup, as in `MPI_Init` and `MPI_Finalize`.

            Every option can be written with one dash or two, and as `-option=value`. Letter case matters only in
            options of one letter, and `--` ends the options. An option that speaks of "this program" holds for the
            program that follows it. The others hold for the whole job, wherever they stand.""";

    private Help() {}

    static List<CommandHelp> commands() {
        return Stream.of(Subcommand.values()).map(Subcommand::describe).toList();
    }

    /** For the commands that these words of {@code wireup} start to name, or else for all. */
    static Command usage(List<String> words) {
        String typed = String.join(" ", words) + " ";
        List<CommandHelp> all = commands();
        List<CommandHelp> named = all.stream()
                .filter(command -> typed.startsWith(command.name() + " "))
                .toList();
        List<CommandHelp> begun = all.stream()
                .filter(command -> command.name().startsWith(typed.substring(0, typed.indexOf(' ') + 1)))
                .toList();
        List<CommandHelp> shown = !named.isEmpty() ? named : !begun.isEmpty() ? begun : all;
        List<OptionGroup> groups = Meanings.GROUPS.stream()
                .map(group -> new OptionGroup(
                        group.title(),
                        group.options().stream()
                                .filter(option -> shown.stream()
                                        .anyMatch(command -> command.ofMpiexec().contains(option)))
                                .toList()))
                .filter(group -> !group.options().isEmpty())
                .toList();
        return new Command.Print(HelpText.of(shown) + (groups.isEmpty() ? "" : HelpText.of(INTRODUCTION, groups)));
    }

    static Command version() {
        return new Command.Print("Wireup " + Version.current() + "\n");
    }

    /**
     * Horovod and CMake scripts choose their options by finding these names. No number follows them, which a script
     * might take for their versions.
     */
    static Command versionOfMpiexec() {
        return new Command.Print("Wireup " + Version.current() + "\n"
                + "It is neither Open MPI nor HYDRA, and accepts the common options of both.\n");
    }
}
