package dev.wireup.launcher.cli;

/** What a command line asks for. */
public sealed interface Command permits Command.Print, JobSpec {
    /** Help or the version. */
    record Print(String text) implements Command {}
}
