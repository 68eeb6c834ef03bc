package dev.wireup.launcher.node;

import dev.wireup.launcher.cli.Work;
import dev.wireup.launcher.frontend.Caller;
import dev.wireup.launcher.output.Capture;

/**
 * What every step on this machine is started with.
 *
 * @param name what messages call it
 * @param work the job's
 */
public record Machine(String name, Work work, Caller caller, Entry entry, Capture capture) {}
