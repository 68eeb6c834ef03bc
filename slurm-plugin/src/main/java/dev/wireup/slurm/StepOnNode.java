package dev.wireup.slurm;

import static java.util.Objects.requireNonNull;

import dev.wireup.pmix.library.ChildServer;
import dev.wireup.pmix.node.PmixSettings;
import dev.wireup.pmix.node.StepFacts;
import dev.wireup.stepd.embedding.Embeddings;
import dev.wireup.stepd.files.Leftovers;
import dev.wireup.stepd.program.Linkage;
import dev.wireup.stepd.program.PmixLibraries;
import dev.wireup.stepd.program.ProcFiles;
import dev.wireup.stepd.program.ProgramFile;
import dev.wireup.stepd.program.SearchPath;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What a node's programs link, and what PMIx is told of them. */
final class StepOnNode implements Embeddings.PmixSource {
    private final String ticket;
    private final NodePrograms programs;
    private final Map<String, String> environment;
    private final Map<Integer, Long> pidsByRank;
    /** The program whose needs the step is served by. */
    private final ProgramFile decisive;

    private volatile @Nullable Path serverFolder;

    StepOnNode(String ticket, NodePrograms programs, Map<String, String> environment, Map<Integer, Long> pidsByRank) {
        this.ticket = ticket;
        this.programs = programs;
        this.environment = environment;
        this.pidsByRank = pidsByRank;
        ProgramFile found = null;
        for (int appnum : new TreeSet<>(programs.appnums())) {
            StepFacts.Program program = programs.all().get(appnum);
            ProgramFile file =
                    ProgramFile.of(program.directory(), program.command(), SearchPath.of(environment, Map.of()));
            found = found == null || file.linkage().outranks(found.linkage()) ? file : found;
        }
        decisive = requireNonNull(found);
    }

    Linkage linkage() {
        return decisive.linkage();
    }

    @Override
    public PmixSettings settings() throws IOException {
        Path folder = Leftovers.makeFolderFor(ticket);
        serverFolder = folder;
        return new PmixSettings(
                folder.toString(),
                PmixSettings.SHARED_MEMORY,
                PmixLibraries.of(decisive, environment),
                Set.of(PmixSettings.Feature.SPAWN),
                ChildServer::new);
    }

    @Override
    public StepFacts facts(int size) {
        return new StepFacts(
                programs.inOrder() ? programs.all() : List.of(),
                linkage().mayUsePmix() ? cpusByRank() : Map.of(),
                linkage() != Linkage.MPICH,
                Map.of());
    }

    void removeFiles() {
        if (serverFolder != null) {
            Leftovers.removeFolder(serverFolder);
        }
    }

    /** Of the tasks that Slurm has bound, which it does before they tell us that they have started. */
    private Map<Integer, List<Integer>> cpusByRank() {
        RangeSet all = ProcFiles.onlineCpus();
        var cpusByRank = new HashMap<Integer, List<Integer>>();
        for (Map.Entry<Integer, Long> task : pidsByRank.entrySet()) {
            RangeSet own = ProcFiles.cpusOf(task.getValue());
            if (!own.isEmpty() && !all.without(own).isEmpty()) {
                cpusByRank.put(task.getKey(), own.toBits().stream().boxed().toList());
            }
        }
        return cpusByRank;
    }
}
