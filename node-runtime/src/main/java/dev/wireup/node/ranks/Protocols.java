package dev.wireup.node.ranks;

import dev.wireup.node.context.Caller;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.context.Scratch;
import dev.wireup.node.process.ChildTracker;
import dev.wireup.pmix.node.PmixSettings;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.program.Linkage;
import dev.wireup.stepd.program.OpenMpiVariables;
import dev.wireup.supervisor.protocol.ProtocolChoice;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Chooses what a machine's ranks are offered, from {@code --pmi} and from their programs' files. */
public final class Protocols {
    private final Caller caller;
    private final Scratch scratch;
    private final Mailbox mailbox;
    private final ChildTracker children;
    private @Nullable String folder;
    private volatile @Nullable ProcessHandle server;

    public Protocols(JobContext context, Mailbox mailbox, ChildTracker children) {
        caller = context.caller();
        scratch = context.scratch();
        this.mailbox = mailbox;
        this.children = children;
    }

    /** A pool offers nothing else: libpmix's server and Open MPI's files need a job's own folders. */
    public static boolean mayNeedMoreThanPmi(LaunchSpec launch, Caller caller) {
        LaunchSpec.Protocol protocol = launch.wiring().protocol();
        boolean more = launch.wiring().tools()
                || protocol == LaunchSpec.Protocol.PMIX
                || protocol == LaunchSpec.Protocol.LIBPMI;
        for (LaunchSpec.Program program : launch.programs()) {
            Linkage linkage = linkageOf(launch, program, caller);
            more |= protocol == LaunchSpec.Protocol.AUTO ? linkage.mayUsePmix() : linkage == Linkage.OPEN_MPI;
        }
        return more;
    }

    /** By appnum, for the programs of these ranks. It reads their files, so a slow file system holds it up. */
    static Map<Integer, Linkage> linkagesOf(LaunchSpec launch, RangeSet ranks, Caller caller) {
        var linkages = new HashMap<Integer, Linkage>();
        for (int appnum : new HashSet<>(launch.appnumsOf(ranks))) {
            linkages.put(appnum, linkageOf(launch, launch.programs().get(appnum), caller));
        }
        return linkages;
    }

    /** For a plugin whose steps come from this. */
    public PmixSettings pmixSettings(LaunchSpec launch) throws IOException {
        var features = EnumSet.of(PmixSettings.Feature.SPAWN);
        if (launch.wiring().tools()) {
            features.add(PmixSettings.Feature.TOOLS);
        }
        if (launch.wiring().protocol() == LaunchSpec.Protocol.PMIX) {
            features.add(PmixSettings.Feature.NO_PMI);
        }
        return new PmixSettings(
                folder(),
                scratch.keepSharedMemory(),
                PmixSettings.librariesFor(launch.environment()),
                features,
                started -> {
                    server = started;
                    mailbox.post(() -> children.tree().spare((int) started.pid()));
                });
    }

    /** When the machine's last rank has gone. */
    void endServer() {
        ProcessHandle started = server;
        if (started != null) {
            started.destroyForcibly();
        }
    }

    NodeSpec apply(NodeSpec spec, LaunchSpec launch, Map<Integer, Linkage> linkages) throws IOException {
        LaunchSpec.Protocol protocol = launch.wiring().protocol();
        Linkage all = Linkage.PLAIN;
        for (Map.Entry<Integer, Linkage> each : linkages.entrySet()) {
            refuseClash(launch, launch.programs().get(each.getKey()), each.getValue());
            all = all.with(each.getValue());
        }
        if (protocol == LaunchSpec.Protocol.PMIX || launch.wiring().tools()) {
            return spec.withPmix(true);
        } else if (protocol != LaunchSpec.Protocol.AUTO) {
            return ProtocolChoice.withholdFrom(
                    all,
                    spec,
                    "--pmi " + protocol.name().toLowerCase(Locale.ROOT)
                            + " withholds that; leave --pmi and WIREUP_PMI out");
        }
        return scratch.isBorrowed()
                ? ProtocolChoice.withholdFrom(all, spec, "a pooled job is offered none; leave WIREUP_POOL out")
                : ProtocolChoice.offerTo(all, spec);
    }

    /** What makes Open MPI 4 and Intel MPI load our libpmi.so. */
    Map<String, String> libpmiVariables(String kvsName, RangeSet localRanks) throws IOException {
        String library = caller.product() + "/lib/libpmi.so";
        // Open MPI takes 32 bits of this, of which bit 15 must be clear.
        int id = kvsName.hashCode() & 0x7FFF7FFF;
        var variables = new HashMap<>(Map.of(
                "FLUX_JOB_ID", Integer.toString(id),
                "FLUX_PMI_LIBRARY_PATH", library,
                "I_MPI_PMI_LIBRARY", library,
                "WIREUP_CLIQUE", localRanks.toString(),
                "OMPI_MCA_orte_tmpdir_base", folder(),
                "OMPI_MCA_btl_vader_backing_directory", scratch.keepSharedMemory()));
        variables.putAll(OpenMpiVariables.LINE_BUFFERING);
        return variables;
    }

    private static void refuseClash(LaunchSpec launch, LaunchSpec.Program program, Linkage linkage) throws IOException {
        LaunchSpec.Protocol protocol = launch.wiring().protocol();
        boolean clash = (protocol == LaunchSpec.Protocol.PMI && linkage == Linkage.OPEN_MPI)
                || (protocol == LaunchSpec.Protocol.PMIX
                        && linkage == Linkage.MPICH
                        && !launch.environment().containsKey("MPIR_CVAR_PMI_VERSION"));
        if (clash && launch.size() > 1) {
            throw new IOException(ByteStrings.readable(program.arguments().get(0)) + " links " + linkage.describe()
                    + ", so with this --pmi each rank would run as a world of one");
        }
    }

    private static Linkage linkageOf(LaunchSpec launch, LaunchSpec.Program program, Caller caller) {
        String home = program.directory().startsWith("/")
                ? program.directory()
                : caller.directoryPath() + "/" + program.directory();
        return Linkage.ofCommand(home, program.arguments(), launch.searchPathOf(program));
    }

    private synchronized String folder() throws IOException {
        folder = folder == null ? scratch.keepFolder() : folder;
        return folder;
    }
}
