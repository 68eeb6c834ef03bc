package dev.wireup.node.ranks;

import dev.wireup.node.context.Caller;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.output.Capture;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.tree.service.MemberService;
import java.util.function.Consumer;

/**
 * What every step on this machine is started with.
 *
 * @param name what messages call it
 * @param launch the job's
 * @param caller as the ranks should find it, which in a daemon is not its own
 * @param tree this machine's place in the job's tree
 * @param warn tells the user, from any thread
 */
public record Machine(
        String name,
        LaunchSpec launch,
        Caller caller,
        MemberService tree,
        Capture capture,
        JobContext context,
        Consumer<String> warn) {}
