package dev.wireup.supervisor.protocol;

import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.program.Linkage;

/** Chooses what a node's ranks are offered. */
public final class ProtocolChoice {
    private ProtocolChoice() {}

    /** With PMIx if the program may use it, and as a must if it surely does. */
    public static NodeSpec offerTo(Linkage linkage, NodeSpec spec) {
        return linkage.mayUsePmix() ? spec.withPmix(linkage == Linkage.OPEN_MPI) : spec;
    }

    /** With no PMIx, and with this reason if the program turns out to need it. */
    public static NodeSpec withholdFrom(Linkage linkage, NodeSpec spec, String reason) {
        return linkage.mayUsePmix() ? spec.withoutPmix(reason) : spec;
    }
}
