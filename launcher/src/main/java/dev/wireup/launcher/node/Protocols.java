package dev.wireup.launcher.node;

import dev.wireup.launcher.control.Mailbox;
import dev.wireup.launcher.control.Offspring;
import dev.wireup.launcher.frontend.Caller;
import dev.wireup.launcher.frontend.Premises;
import dev.wireup.launcher.frontend.Scratch;
import dev.wireup.launcher.spec.Work;
import dev.wireup.pmix.node.Hosting;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.NodeSpec;
import dev.wireup.stepd.program.Linkage;
import dev.wireup.stepd.program.OpenMpiVariables;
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
    private final Offspring offspring;
    private @Nullable String folder;
    private volatile @Nullable ProcessHandle server;

    public Protocols(Premises premises, Mailbox mailbox, Offspring offspring) {
        caller = premises.caller();
        scratch = premises.scratch();
        this.mailbox = mailbox;
        this.offspring = offspring;
    }

    /** A pool offers nothing else: libpmix's server and Open MPI's files need a job's own folders. */
    public static boolean mayNeedMoreThanPmi(Work work, Caller caller) {
        Work.Protocol protocol = work.wiring().protocol();
        boolean more = work.wiring().tools() || protocol == Work.Protocol.PMIX || protocol == Work.Protocol.LIBPMI;
        for (Work.Program program : work.programs()) {
            Linkage linkage = linkageOf(work, program, caller);
            more |= protocol == Work.Protocol.AUTO ? linkage.mayUsePmix() : linkage == Linkage.OPEN_MPI;
        }
        return more;
    }

    /** By appnum, for the programs of these ranks. It reads their files, so a slow file system holds it up. */
    static Map<Integer, Linkage> linkagesOf(Work work, RangeSet ranks, Caller caller) {
        var linkages = new HashMap<Integer, Linkage>();
        for (int appnum : new HashSet<>(work.appnumsOf(ranks))) {
            linkages.put(appnum, linkageOf(work, work.programs().get(appnum), caller));
        }
        return linkages;
    }

    /** For a plugin whose steps come from this. */
    public Hosting hosting(Work work) throws IOException {
        var features = EnumSet.of(Hosting.Feature.SPAWN);
        if (work.wiring().tools()) {
            features.add(Hosting.Feature.TOOLS);
        }
        if (work.wiring().protocol() == Work.Protocol.PMIX) {
            features.add(Hosting.Feature.NO_PMI);
        }
        return new Hosting(
                folder(), scratch.keepSharedMemory(), Hosting.librariesFor(work.environment()), features, started -> {
                    server = started;
                    mailbox.post(() -> offspring.tree().spare((int) started.pid()));
                });
    }

    /** When the machine's last rank has gone. */
    void endServer() {
        ProcessHandle started = server;
        if (started != null) {
            started.destroyForcibly();
        }
    }

    NodeSpec apply(NodeSpec spec, Work work, Map<Integer, Linkage> linkages) throws IOException {
        Work.Protocol protocol = work.wiring().protocol();
        Linkage all = Linkage.PLAIN;
        for (Map.Entry<Integer, Linkage> each : linkages.entrySet()) {
            refuseClash(work, work.programs().get(each.getKey()), each.getValue());
            all = all.with(each.getValue());
        }
        if (protocol == Work.Protocol.PMIX || work.wiring().tools()) {
            return spec.withPmix(true);
        } else if (protocol != Work.Protocol.AUTO) {
            return all.withholdFrom(
                    spec,
                    "--pmi " + protocol.name().toLowerCase(Locale.ROOT)
                            + " withholds that; leave --pmi and WIREUP_PMI out");
        }
        return scratch.isBorrowed()
                ? all.withholdFrom(spec, "a pooled job is offered none; leave WIREUP_POOL out")
                : all.offerTo(spec);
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

    private static void refuseClash(Work work, Work.Program program, Linkage linkage) throws IOException {
        Work.Protocol protocol = work.wiring().protocol();
        boolean clash = (protocol == Work.Protocol.PMI && linkage == Linkage.OPEN_MPI)
                || (protocol == Work.Protocol.PMIX
                        && linkage == Linkage.MPICH
                        && !work.environment().containsKey("MPIR_CVAR_PMI_VERSION"));
        if (clash && work.size() > 1) {
            throw new IOException(ByteStrings.readable(program.arguments().get(0)) + " links " + linkage.describe()
                    + ", so with this --pmi each rank would run as a world of one");
        }
    }

    private static Linkage linkageOf(Work work, Work.Program program, Caller caller) {
        String home = program.directory().startsWith("/")
                ? program.directory()
                : caller.directoryPath() + "/" + program.directory();
        return Linkage.ofCommand(home, program.arguments(), work.searchPathOf(program));
    }

    private synchronized String folder() throws IOException {
        folder = folder == null ? scratch.keepFolder() : folder;
        return folder;
    }
}
