package dev.wireup.stepd.process;

import dev.wireup.agent.SharedMemorySweep;
import dev.wireup.agent.Ticket;
import java.util.regex.Pattern;

/** Removes files that no agent can: it was killed first, or never knew of them. */
public final class Leftovers {
    private Leftovers() {}

    public static void removeOf(String ticket) {
        SharedMemorySweep.removeOf(Ticket.parse(ticket).step());
    }

    /** MPICH 5 names a singleton's shared memory after its pid. */
    public static void removeOfSingleton(long pid) {
        SharedMemorySweep.remove(Pattern.compile("mpich_(shm|vci)_" + Long.toHexString(pid) + "_\\d+"));
    }
}
