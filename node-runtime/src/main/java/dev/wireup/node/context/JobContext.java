package dev.wireup.node.context;

import dev.wireup.node.process.Parent;
import dev.wireup.supervisor.threads.CleanupStack;
import java.util.Set;

/**
 * What a job, or a daemon's share of one, has of the JVM that it runs in: one of its own, or a pool's.
 *
 * @param descriptorLimit how many descriptors this JVM may open
 */
public record JobContext(Caller caller, Scratch scratch, Parent parent, long descriptorLimit, CleanupStack cleanup) {
    /** The caller's descriptors that this JVM has under the same numbers. */
    public Set<Integer> heldDescriptors() {
        return scratch.isBorrowed() ? Set.of() : caller.outputsAndOthers();
    }
}
