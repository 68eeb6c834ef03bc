package dev.wireup.supervisor.spec;

import java.util.List;

/** What stands for ssh or srun, and the options that the user has for it. */
public record LauncherCommand(String program, List<String> arguments) {}
