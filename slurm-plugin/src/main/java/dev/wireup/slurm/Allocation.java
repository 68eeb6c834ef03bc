package dev.wireup.slurm;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.watch.RankView;
import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.hosts.Occupancy;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import dev.wireup.supervisor.job.StepPlan;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.tree.RangeSet;
import java.io.FileInputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;

/** The hosts that Slurm has given the job, with a slot for each of its CPUs there. */
final class Allocation {
    static final UserFiles FILES = (path, limit) -> {
        try (var file = new FileInputStream(ByteStrings.text(path))) {
            return new String(file.readNBytes(limit + 1), ISO_8859_1);
        }
    };

    private static final String UNIVERSE = "MPIEXEC_UNIVERSE_SIZE";

    private Allocation() {}

    static List<Occupancy.HostSlots> hostsIn(Map<String, String> environment) throws UsageException {
        var ofJob = new HashMap<>(environment);
        // srun has set it for its own step.
        ofJob.remove("SLURM_TASKS_PER_NODE");
        HostList hosts = BatchSystem.of(ofJob).hosts(FILES);
        if (hosts.isEmpty()) {
            throw new UsageException("SLURM_JOB_NODELIST does not name the job's hosts");
        }
        return new Placement(Placement.WHOLE_HOST, Placement.AS_PLACED, 0)
                .allHosts(List.of(hosts), new HostList(), JobSpec.MAX_RANKS_PER_HOST);
    }

    /**
     * By index into the hosts, for all of a step's ranks in order. A host that is not among them, as that of a later
     * component is, counts as the first.
     */
    static SortedMap<Integer, RangeSet> ranksByNode(List<RankView> ranks, List<Occupancy.HostSlots> hosts) {
        var indices = new HashMap<String, Integer>();
        hosts.forEach(each -> indices.put(each.host().key(), indices.size()));
        return StepPlan.groupByNode(ranks.stream()
                .map(rank -> indices.getOrDefault(new Host(rank.host(), "").key(), 0))
                .toList());
    }

    /** As {@code StepSpec} takes it. By default it is the step's own size, as with Slurm's plugins. */
    static int universeSize(Map<String, String> environment) throws UsageException {
        String given = environment.getOrDefault(UNIVERSE, "");
        String word = given.strip().toUpperCase(Locale.ROOT);
        if (word.isEmpty() || word.equals("INFINITE")) {
            return word.isEmpty() ? 0 : -1;
        } else if (word.equals("SYSTEM")) {
            return hostsIn(environment).stream()
                    .mapToInt(Occupancy.HostSlots::slots)
                    .sum();
        } else if (!word.matches("[1-9]\\d{0,8}")) {
            throw UsageException.badValue(UNIVERSE, "a number of ranks, 'SYSTEM' or 'INFINITE'", given);
        }
        return Integer.parseInt(word);
    }
}
