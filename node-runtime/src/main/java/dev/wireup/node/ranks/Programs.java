package dev.wireup.node.ranks;

import dev.wireup.stepd.program.Linkage;
import dev.wireup.stepd.program.PmixLibraries;
import dev.wireup.supervisor.protocol.ProtocolChoice;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.tree.RangeSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What the files of a step's programs show on this machine.
 *
 * @param linkages by appnum
 */
record Programs(Map<Integer, Linkage> linkages, List<String> pmixLibraries) {
    static final Programs PLAIN = new Programs(Map.of(0, Linkage.PLAIN), List.of());

    /** It reads the files, so a slow file system holds it up. */
    static Programs read(LaunchSpec launch, RangeSet ranks, String directory) {
        Map<Integer, Linkage> linkages = ProtocolChoice.linkagesOf(launch, ranks, directory);
        int neediest = -1;
        Linkage need = Linkage.PLAIN;
        for (Map.Entry<Integer, Linkage> each : linkages.entrySet()) {
            neediest = neediest < 0 || need.with(each.getValue()) != need ? each.getKey() : neediest;
            need = need.with(each.getValue());
        }
        if (!need.mayUsePmix()
                && launch.options().protocol() != LaunchSpec.Protocol.PMIX
                && !launch.options().tools()) {
            return new Programs(linkages, List.of());
        }
        LaunchSpec.Program program = launch.programs().get(neediest);
        var environment = new HashMap<>(launch.environment());
        environment.putAll(program.assigned());
        return new Programs(
                linkages,
                PmixLibraries.of(
                        program.directoryFrom(directory),
                        program.arguments(),
                        launch.searchPathOf(program),
                        environment));
    }
}
