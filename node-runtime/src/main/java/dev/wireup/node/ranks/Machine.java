package dev.wireup.node.ranks;

import dev.wireup.node.context.Caller;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.output.Capture;
import dev.wireup.supervisor.spec.LaunchSpec;

/**
 * What every step on this machine is started with.
 *
 * @param name what messages call it
 * @param launch the job's
 * @param caller as the ranks should find it, which in a daemon is not its own
 */
public record Machine(
        String name, LaunchSpec launch, Caller caller, StepJoiner joiner, Capture capture, JobContext context) {}
