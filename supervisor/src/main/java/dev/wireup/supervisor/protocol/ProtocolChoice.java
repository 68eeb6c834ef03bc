package dev.wireup.supervisor.protocol;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.program.Linkage;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.spec.LaunchSpec.Protocol;
import java.io.IOException;
import java.util.Locale;
import java.util.Map;

/** Chooses what a node's ranks are offered, from what the user asked for and from their programs' files. */
public final class ProtocolChoice {
    private ProtocolChoice() {}

    /** {@code whyNot} continues "rank 1 needs PMIx, and ...", for a protocol that withholds PMIx. */
    public static NodeSpec apply(NodeSpec spec, Protocol protocol, Linkage linkage, String whyNot) {
        if (protocol == Protocol.PMIX) {
            return spec.withPmix(true);
        } else if (!linkage.mayUsePmix()) {
            return spec;
        }
        return protocol == Protocol.AUTO ? spec.withPmix(linkage == Linkage.OPEN_MPI) : spec.withoutPmix(whyNot);
    }

    /** The same for several programs. It refuses one that is sure to run as a world of one. */
    public static NodeSpec apply(NodeSpec spec, LaunchSpec launch, Map<Integer, Linkage> linkages) throws IOException {
        Protocol protocol = launch.options().protocol();
        Linkage all = Linkage.PLAIN;
        for (Map.Entry<Integer, Linkage> each : linkages.entrySet()) {
            refuseClash(launch, launch.programs().get(each.getKey()), each.getValue());
            all = each.getValue().outranks(all) ? each.getValue() : all;
        }

        String whyNot =
                "--pmi " + protocol.name().toLowerCase(Locale.ROOT) + " withholds that; leave --pmi and WIREUP_PMI out";
        return apply(spec, launch.options().tools() ? Protocol.PMIX : protocol, all, whyNot);
    }

    private static void refuseClash(LaunchSpec launch, LaunchSpec.Program program, Linkage linkage) throws IOException {
        Protocol protocol = launch.options().protocol();
        boolean clash = (protocol == Protocol.PMI && linkage == Linkage.OPEN_MPI)
                || (protocol == Protocol.PMIX
                        && linkage == Linkage.MPICH
                        && !launch.environment().containsKey("MPIR_CVAR_PMI_VERSION"));
        if (!program.pset().isEmpty()
                && (!linkage.mayUsePmix() || protocol == Protocol.PMI || protocol == Protocol.LIBPMI)) {
            throw new IOException("--pset needs PMIx, which "
                    + ByteStrings.readable(program.arguments().get(0)) + " is not offered");
        } else if (clash && launch.size() > 1) {
            throw new IOException(ByteStrings.readable(program.arguments().get(0)) + " links " + linkage.describe()
                    + ", so with this --pmi each rank would run as a world of one");
        }
    }
}
