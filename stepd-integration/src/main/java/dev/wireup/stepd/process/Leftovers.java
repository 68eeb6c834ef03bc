package dev.wireup.stepd.process;

import dev.wireup.agent.SharedMemorySweep;
import dev.wireup.agent.Ticket;

/** Cleans up after a node's agent that was killed before it could. */
public final class Leftovers {
    private Leftovers() {}

    public static void removeOf(String ticket) {
        SharedMemorySweep.removeOf(Ticket.parse(ticket).step());
    }
}
