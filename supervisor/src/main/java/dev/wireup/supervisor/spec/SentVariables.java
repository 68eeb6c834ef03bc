package dev.wireup.supervisor.spec;

import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.binding.Binder;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Which of the caller's variables may leave its machine: those that some rank gets, and a few that nodes read. A
 * spawned or restarted program gets no more of them than the program that it comes from.
 *
 * @param keptBack the names of the others
 */
public record SentVariables(Set<String> keptBack) {
    public static final SentVariables ALL = new SentVariables(Set.of());

    /** To find the program, its libraries and libpmix. */
    private static final List<String> SEARCH_PATHS = List.of("PATH", "LD_LIBRARY_PATH", "CONDA_PREFIX");

    public static SentVariables of(LaunchSpec launch) {
        var keptBack = new HashSet<String>();
        for (String name : launch.environment().keySet()) {
            if (!isInherited(name, launch.programs()) && !isReadByNodes(name)) {
                keptBack.add(name);
            }
        }
        return new SentVariables(keptBack);
    }

    /** A copy that the caller may change. */
    public Map<String, String> among(Map<String, String> variables) {
        var sent = new LinkedHashMap<>(variables);
        sent.keySet().removeAll(keptBack);
        return sent;
    }

    /** The variables of the batch system's program, which hands them on to the daemons. */
    public Map<String, String> forLaunchBy(BatchSystem batch) {
        var sent = new LinkedHashMap<>(batch.launchEnvironment());
        sent.keySet().removeIf(name -> keptBack.contains(name) && !batch.mayNeedToLaunch(name));
        return sent;
    }

    private static boolean isInherited(String name, List<LaunchSpec.Program> programs) {
        for (LaunchSpec.Program program : programs) {
            if (program.inherits(name) && !program.assigned().containsKey(name)) {
                return true;
            }
        }
        return false;
    }

    private static boolean isReadByNodes(String name) {
        return SEARCH_PATHS.contains(name) || name.startsWith("WIREUP_") || Binder.reads(name);
    }
}
