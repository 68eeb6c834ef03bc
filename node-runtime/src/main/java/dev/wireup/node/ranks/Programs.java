package dev.wireup.node.ranks;

import dev.wireup.stepd.program.Linkage;
import dev.wireup.stepd.program.PmixLibraries;
import dev.wireup.stepd.program.ProgramFile;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.tree.RangeSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/**
 * What the files of a step's programs show on this machine.
 *
 * @param linkages by appnum
 */
record Programs(Map<Integer, Linkage> linkages, List<String> pmixLibraries) {
    static final Programs PLAIN = new Programs(Map.of(0, Linkage.PLAIN), List.of());

    /** It reads the files, so a slow file system holds it up. */
    static Programs read(LaunchSpec launch, RangeSet ranks, String directory) {
        var linkages = new HashMap<Integer, Linkage>();
        ProgramFile decisive = ProgramFile.NONE;
        Map<String, String> assigned = Map.of();
        for (int appnum : new TreeSet<>(launch.appnumsOf(ranks))) {
            LaunchSpec.Program program = launch.programs().get(appnum);
            ProgramFile file = program.file(directory, launch.environment());
            if (linkages.isEmpty() || file.linkage().outranks(decisive.linkage())) {
                decisive = file;
                assigned = program.assigned();
            }
            linkages.put(appnum, file.linkage());
        }
        if (!decisive.linkage().mayUsePmix()
                && launch.options().protocol() != LaunchSpec.Protocol.PMIX
                && !launch.options().tools()) {
            return new Programs(linkages, List.of());
        }
        var environment = new HashMap<>(launch.environment());
        environment.putAll(assigned);
        return new Programs(linkages, PmixLibraries.of(decisive, environment));
    }
}
