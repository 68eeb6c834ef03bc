package dev.wireup.launcher.help;

import java.util.List;

/**
 * One command of {@code wireup}, as users are told of it.
 *
 * @param name one word or two, such as {@code pool start}
 * @param arguments what follows the name in its line of usage
 * @param options its own
 * @param ofMpiexec the options of {@code mpiexec} that it takes
 */
public record CommandHelp(
        String name, String arguments, String meaning, List<OptionHelp> options, List<OptionHelp> ofMpiexec) {
    String usage() {
        return ("wireup " + name + " " + arguments).strip();
    }
}
