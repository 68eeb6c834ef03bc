package dev.wireup.launcher.job;

import dev.wireup.stepd.watch.RankRecord;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.spec.ClusterSpec;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** What {@code -print-all-exitcodes} prints, in Hydra's form, since scripts read it. */
final class ExitCodes {
    private ExitCodes() {}

    /** Wait statuses, by step, host and rank. A rank of step 0 that never ran, or whose node was lost, has -1. */
    static String of(ClusterSpec cluster, List<RankRecord> records, String ownName) {
        var byStep = new TreeMap<Integer, Map<String, SortedMap<Integer, Integer>>>();
        var first = new LinkedHashMap<String, SortedMap<Integer, Integer>>();
        byStep.put(0, first);
        for (Placement.Node node : cluster.nodes()) {
            var unknown = new TreeMap<Integer, Integer>();
            node.ranks().toBits().stream().forEach(rank -> unknown.put(rank, -1));
            if (!unknown.isEmpty()) {
                first.put(node.host().name(), unknown);
            }
        }
        for (RankRecord rank : records) {
            byStep.computeIfAbsent(rank.step(), step -> new LinkedHashMap<>())
                    .computeIfAbsent(rank.host(), host -> new TreeMap<>())
                    .put(rank.rank(), rank.signal() != 0 ? rank.signal() : rank.exitCode() << Byte.SIZE);
        }
        var text = new StringBuilder();
        for (Map<String, SortedMap<Integer, Integer>> byHost : byStep.values()) {
            text.append("[mpiexec@").append(ownName).append("] Exit codes: ");
            byHost.forEach((host, statuses) -> text.append(statuses.values().stream()
                    .map(String::valueOf)
                    .collect(Collectors.joining(",", "[" + host + "] ", "\n"))));
        }
        return text.toString();
    }
}
