package dev.wireup.launcher.cli.option;

import static dev.wireup.launcher.help.OptionHelp.option;

import dev.wireup.launcher.help.CommandHelp;
import dev.wireup.launcher.help.OptionHelp;
import java.util.List;
import java.util.Locale;

/**
 * Every command of {@code wireup}: what follows its name, what it does, and its own options. {@code CommandFlags}
 * accepts the options that stand here, and no others. The texts follow the rules of {@link Meanings}.
 */
public enum Subcommand {
    RUN("[OPTION...] PROGRAM [ARGUMENT...] [: [OPTION...] PROGRAM [ARGUMENT...]]...", """
            Start an MPI job. `mpiexec` and `mpirun` are the same command."""),
    STATUS("[--json] [JOB]", """
            List your jobs on this host, or show how far each rank of one has come. A JOB is the process id of its
            `mpiexec` or `srun`, or the id of a Slurm job.""", option("--json", "", "Print the answer as JSON.")),
    WHY("[--json] JOB", """
            Say where each rank of a job is in its code. The ranks that most likely keep the others waiting come
            first.""", option("--json", "", "Print the answer as JSON.")),
    STACKS(
            "[--all] [--full] JOB",
            "Print the stacks of the ranks that a fence waits for, or of all ranks if no fence is waiting.",
            option("--all", "", "Print the stacks of all ranks, even if a fence is waiting."),
            option("--full", "", "Also show the frames inside the MPI library and inside Python.")),
    CONTINUE("JOB", "Let the ranks go on that `--stop-on-exec` or `--stop-in-init` has held."),
    KILL("JOB", "End a job, as the signal TERM does."),
    DOCTOR("[OPTION...] [HOST...] [PROGRAM]", """
            Check that the hosts can be reached, and that each protocol works there. With a program, also check what
            it needs. The options are those of `mpiexec`, except for the ones that count ranks."""),
    NAMESERVER("[HOST:PORT]", """
            Keep the names that jobs publish, so that separate jobs can find each other. It prints the address to
            give to their `-nameserver`."""),
    POOL_RUN(
            "[--name POOL] [--idle-timeout SECONDS] [--warm-up SECONDS] [OPTION...] -- COMMAND [ARGUMENT...]",
            """
            Run a command with a pool, which keeps Wireup running between the command's jobs so that they start
            sooner. The pool ends with the command. The other options are those of
            `mpiexec` about hosts and daemons.""",
            option("--name", "POOL", "Give the pool this name, so that other commands can use it too."),
            option("--idle-timeout", "SECONDS", """
                    End the pool when it has had no job for this long. The default is 0, which means never."""),
            option("--warm-up", "SECONDS", """
                    Spend at most this long on trial jobs before the command starts. The default is 2.""")),
    POOL_START(
            "--name POOL [--idle-timeout SECONDS] [--warm-up SECONDS] [OPTION...]",
            """
            Start a pool, which keeps Wireup running between jobs so that they start sooner. Jobs use it when
            `WIREUP_POOL` is its name. The other options are those of `mpiexec` about hosts and daemons.""",
            option(
                    "--name",
                    "POOL",
                    "Give the pool this name, of up to 64 letters, digits, dots, underscores and dashes."),
            option("--idle-timeout", "SECONDS", """
                    End the pool when it has had no job for this long. The default is 1800, and 0 means never."""),
            option("--warm-up", "SECONDS", """
                    Spend at most this long on trial jobs, which make your first jobs quicker. The default is 20.""")),
    POOL_STOP(
            "--name POOL",
            "End a pool and its jobs.",
            option(
                    "--name",
                    "POOL",
                    "End the pool of this name. `auto` is the one that `WIREUP_POOL=auto` uses here.")),
    POOL_LIST("", "List your pools on this host, with their counts of jobs."),
    DAEMON(
            "--join HOST:PORT --secret-file FILE [--name NAME] [--join-timeout SECONDS]",
            "Run this machine's ranks for an `mpiexec -launcher manual`, where there is no ssh.",
            option("--join", "HOST:PORT", "Connect to the `mpiexec` that listens at this address."),
            option("--secret-file", "FILE", "Read the secret from this file, which has the same text as `mpiexec`'s."),
            option("--name", "NAME", "Be this one of the job's hosts. The default is this machine's own name."),
            option("--join-timeout", "SECONDS", "Look for `mpiexec` for this long. The default is 600."));

    private final String arguments;
    private final String meaning;

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<OptionHelp> options;

    Subcommand(String arguments, String meaning, OptionHelp... options) {
        this.arguments = arguments;
        this.meaning = meaning;
        this.options = List.of(options);
    }

    /** As it is typed after {@code wireup}. */
    public String words() {
        return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }

    public List<OptionHelp> options() {
        return options;
    }

    /** Whether it takes this option of {@code mpiexec} too. */
    public boolean takes(Option option) {
        return switch (this) {
            case RUN -> true;
            case DOCTOR -> !option.countsRanks();
            case POOL_RUN, POOL_START -> option.isAboutHosts();
            default -> false;
        };
    }

    public CommandHelp describe() {
        List<OptionHelp> ofMpiexec = Meanings.GROUPS.stream()
                .flatMap(group -> group.options().stream())
                .filter(option -> takes(Option.named(option.names().get(0)).orElseThrow()))
                .toList();
        return new CommandHelp(words(), arguments, meaning, options, ofMpiexec);
    }
}
