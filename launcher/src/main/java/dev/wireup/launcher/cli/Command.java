package dev.wireup.launcher.cli;

/** What a command line asks for. */
public sealed interface Command permits Command.Print, Command.Daemon, JobSpec {
    /** Help or the version. */
    record Print(String text) implements Command {}

    /** Be a node's step daemon. Only a launcher asks for this. */
    record Daemon() implements Command {
        public static final String NAME = "stepd";
    }
}
