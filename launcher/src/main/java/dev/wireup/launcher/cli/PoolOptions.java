package dev.wireup.launcher.cli;

import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.hosts.HostSyntax;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.JobSpec;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;

/**
 * A pool's launcher and host options. They stand before those of a job that names no hosts, or only the pool's, whether
 * the pool then runs it or it starts cold.
 *
 * @param words the last two are {@code -hosts} and the list; or there are none
 */
public record PoolOptions(List<String> words) {
    public static final PoolOptions NONE = new PoolOptions(List.of());

    static PoolOptions of(List<String> options, ClusterSpec cluster) {
        var hosts = new StringJoiner(",");
        for (int index = 0; index < cluster.nodes().size(); index++) {
            Placement.Node node = cluster.nodes().get(index);
            int cap = cluster.allHosts().get(index).cap();
            Host host = node.host();
            hosts.add((host.user().isEmpty() ? "" : host.user() + "@")
                    + (host.name().contains(":") ? "[" + host.name() + "]" : host.name())
                    + countOf(node, cluster.allHosts().get(index).slots())
                    + (cap < JobSpec.MAX_RANKS_PER_HOST ? " max_slots=" + cap : ""));
        }
        return new PoolOptions(Stream.concat(options.stream(), Stream.of("-hosts", hosts.toString()))
                .toList());
    }

    /** Where that depends on the host's cores, it is left for each job to ask. */
    private static String countOf(Placement.Node node, int slots) {
        return !node.ranks().isEmpty() ? ":" + node.ranks().size() : slots > 1 ? ":" + slots : "";
    }

    List<String> withoutHosts() {
        return words.subList(0, words.size() - 2);
    }

    boolean hasAll(ClusterSpec job) throws UsageException {
        var hosts = new HostList();
        HostSyntax.addList(hosts, "-hosts", words.get(words.size() - 1));
        return job.allHosts().stream().allMatch(each -> hosts.contains(each.host()));
    }
}
