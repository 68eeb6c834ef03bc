package dev.wireup.launcher.cli;

import dev.wireup.launcher.cli.option.Meanings;
import dev.wireup.launcher.help.CommandHelp;
import dev.wireup.launcher.help.Completion;
import dev.wireup.launcher.help.ManPage;
import dev.wireup.supervisor.spec.Version;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Writes the manual pages and the shells' completion. The build runs it. */
public final class Reference {
    private Reference() {}

    /** Takes the folder of the templates, and the product's {@code share}. */
    public static void main(String[] folders) throws IOException {
        Path templates = Path.of(folders[0]);
        Path share = Path.of(folders[1]);
        List<CommandHelp> commands = Help.commands();
        write(
                share.resolve("man/man1/wireup.1"),
                Files.readString(templates.resolve("man/wireup.1"))
                        .replace("@USAGE@", ManPage.usageOf(commands))
                        .replace("@COMMANDS@", ManPage.of(commands)));
        write(
                share.resolve("man/man1/mpiexec.1"),
                Files.readString(templates.resolve("man/mpiexec.1"))
                        .replace("@OPTIONS@", ManPage.of(Help.INTRODUCTION, Meanings.GROUPS)),
                "mpirun.1");
        String walk = Files.readString(templates.resolve("completion/words.sh"));
        write(
                share.resolve("bash-completion/completions/wireup"),
                Files.readString(templates.resolve("completion/wireup.bash"))
                        .replace("# @FUNCTIONS@", Completion.functions(commands, false) + "\n" + walk),
                "mpiexec",
                "mpirun");
        write(
                share.resolve("zsh/site-functions/_wireup"),
                Files.readString(templates.resolve("completion/wireup.zsh"))
                        .replace("# @FUNCTIONS@", Completion.functions(commands, true) + "\n" + walk));
    }

    private static void write(Path file, String text, String... links) throws IOException {
        Files.createDirectories(file.getParent());
        Files.writeString(file, text.replace("@VERSION@", Version.current()));
        for (String link : links) {
            Files.createSymbolicLink(file.resolveSibling(link), file.getFileName());
        }
    }
}
