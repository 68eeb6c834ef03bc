package dev.wireup.node.context;

import dev.wireup.node.process.Parent;
import dev.wireup.node.process.PmixServers;
import dev.wireup.supervisor.threads.CleanupStack;
import java.util.Set;

/**
 * What a job, or a daemon's share of one, has of the JVM that it runs in: one of its own, or a pool's.
 *
 * @param descriptorLimit how many descriptors this JVM may open
 */
public record JobContext(
        Caller caller,
        Scratch scratch,
        Parent parent,
        long descriptorLimit,
        CleanupStack cleanup,
        PmixServers pmixServers) {
    /** In a pool: the context of one of its jobs. */
    public JobContext forPooledJob(Caller theirCaller, Parent theirParent, CleanupStack theirCleanup) {
        Scratch shared = scratch.forPooledJob();
        theirCleanup.atEnd(shared::remove);
        return new JobContext(theirCaller, shared, theirParent, descriptorLimit, theirCleanup, pmixServers);
    }

    /** For processes that are to be ended apart from this JVM's other children. */
    public JobContext withParent(Parent theirParent, CleanupStack theirCleanup) {
        return new JobContext(caller, scratch, theirParent, descriptorLimit, theirCleanup, pmixServers);
    }

    public boolean pooled() {
        return scratch.isBorrowed();
    }

    /** The caller's descriptors that this JVM has under the same numbers. */
    public Set<Integer> heldDescriptors() {
        return pooled() ? Set.of() : caller.outputsAndOthers();
    }
}
