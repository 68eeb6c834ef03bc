package dev.wireup.launcher.cli;

import dev.wireup.supervisor.spec.Version;
import java.util.StringJoiner;

/** The texts of {@code --help} and {@code --version}. */
final class Help {
    private Help() {}

    static Command usage() {
        var text = new StringBuilder("""
                Usage: wireup run [OPTION...] PROGRAM [ARGUMENT...] [: [OPTION...] PROGRAM [ARGUMENT...]]...
                       wireup status [--json] [JOB] | why [--json] JOB | stacks [--all] [--full] JOB
                       wireup continue JOB | kill JOB
                       wireup doctor [OPTION...] [HOST...] [PROGRAM]
                       wireup nameserver [HOST:PORT]
                       wireup pool start --name NAME [--idle-timeout SECONDS] [--warm-up SECONDS] [OPTION...]
                       wireup pool stop --name NAME | pool list
                       wireup daemon --join HOST:PORT --secret-file FILE [--name NAME] [--join-timeout SECONDS]
                mpiexec and mpirun are the same as "wireup run".

                Starts an MPI job. Options take one dash or two, and -option=value.

                """);
        for (Option option : Option.values()) {
            var spellings = new StringJoiner(", ");
            // People know --help and --version with two dashes.
            boolean gnu = option == Option.HELP || option == Option.VERSION;
            option.names().forEach(name -> spellings.add((gnu && name.length() > 1 ? "--" : "-") + name));
            String use = (spellings + " " + option.operands()).strip();
            text.append(
                    String.format(use.length() > 35 ? "  %s\n%38s %s\n" : "  %-36s%s %s\n", use, "", option.purpose()));
        }
        return new Command.Print(text.toString());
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
