package dev.wireup.launcher.cli;

import dev.wireup.launcher.hosts.Endpoint;

/** What a command line asks for. */
public sealed interface Command permits Command.Print, Command.Daemon, Command.Nameserver, JobSpec {
    /** Help or the version. */
    record Print(String text) implements Command {}

    /** Keep names for the user's jobs. */
    record Nameserver(Endpoint endpoint) implements Command {}

    /** Be a node's step daemon. Only a launcher asks for this. */
    record Daemon() implements Command {
        public static final String NAME = "stepd";
    }
}
