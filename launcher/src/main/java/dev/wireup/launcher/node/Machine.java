package dev.wireup.launcher.node;

import dev.wireup.launcher.cli.Work;
import dev.wireup.launcher.frontend.Caller;
import dev.wireup.launcher.frontend.Scratch;
import dev.wireup.launcher.output.Capture;
import dev.wireup.stepd.MpiPlugin;

/**
 * What every step on this machine is started with.
 *
 * @param name what messages call it
 * @param work the job's
 */
public record Machine(String name, Work work, MpiPlugin plugin, Caller caller, Scratch scratch, Capture capture) {}
