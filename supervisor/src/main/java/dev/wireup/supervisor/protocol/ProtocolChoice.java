package dev.wireup.supervisor.protocol;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.program.Linkage;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.spec.LaunchSpec.Protocol;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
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
    public static NodeSpec apply(NodeSpec spec, LaunchSpec launch, Map<Integer, Linkage> linkages, boolean pooled)
            throws IOException {
        Protocol protocol = launch.options().protocol();
        Linkage all = Linkage.PLAIN;
        for (Map.Entry<Integer, Linkage> each : linkages.entrySet()) {
            refuseClash(launch, launch.programs().get(each.getKey()), each.getValue());
            all = all.with(each.getValue());
        }
        if (pooled && protocol == Protocol.AUTO) {
            return apply(spec, Protocol.PMI, all, "a pooled job is offered none; leave WIREUP_POOL out");
        }
        String whyNot =
                "--pmi " + protocol.name().toLowerCase(Locale.ROOT) + " withholds that; leave --pmi and WIREUP_PMI out";
        return apply(spec, launch.options().tools() ? Protocol.PMIX : protocol, all, whyNot);
    }

    /** A pool offers nothing else: libpmix's server and Open MPI's files need a job's own folders. */
    public static boolean mayNeedMoreThanPmi(LaunchSpec launch, String directory) {
        Protocol protocol = launch.options().protocol();
        boolean more = launch.options().tools() || protocol == Protocol.PMIX || protocol == Protocol.LIBPMI;
        for (LaunchSpec.Program program : launch.programs()) {
            Linkage linkage = linkageOf(launch, program, directory);
            more |= protocol == Protocol.AUTO ? linkage.mayUsePmix() : linkage == Linkage.OPEN_MPI;
        }
        return more;
    }

    /** By appnum, for the programs of these ranks. It reads their files, so a slow file system holds it up. */
    public static Map<Integer, Linkage> linkagesOf(LaunchSpec launch, RangeSet ranks, String directory) {
        var linkages = new HashMap<Integer, Linkage>();
        for (int appnum : new HashSet<>(launch.appnumsOf(ranks))) {
            linkages.put(appnum, linkageOf(launch, launch.programs().get(appnum), directory));
        }
        return linkages;
    }

    private static void refuseClash(LaunchSpec launch, LaunchSpec.Program program, Linkage linkage) throws IOException {
        Protocol protocol = launch.options().protocol();
        boolean clash = (protocol == Protocol.PMI && linkage == Linkage.OPEN_MPI)
                || (protocol == Protocol.PMIX
                        && linkage == Linkage.MPICH
                        && !launch.environment().containsKey("MPIR_CVAR_PMI_VERSION"));
        if (clash && launch.size() > 1) {
            throw new IOException(ByteStrings.readable(program.arguments().get(0)) + " links " + linkage.describe()
                    + ", so with this --pmi each rank would run as a world of one");
        }
    }

    private static Linkage linkageOf(LaunchSpec launch, LaunchSpec.Program program, String directory) {
        String home = program.directory().startsWith("/") ? program.directory() : directory + "/" + program.directory();
        return Linkage.ofCommand(home, program.arguments(), launch.searchPathOf(program));
    }
}
