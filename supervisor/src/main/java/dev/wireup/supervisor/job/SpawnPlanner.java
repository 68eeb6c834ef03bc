package dev.wireup.supervisor.job;

import dev.wireup.protocol.Request;
import dev.wireup.stepd.SpawnRequest;
import dev.wireup.stepd.files.BytePaths;
import dev.wireup.supervisor.binding.Binding;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.HostAdditions;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.hosts.HostSyntax;
import dev.wireup.supervisor.hosts.Occupancy;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.UserFiles;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.spec.LaunchSpec;
import dev.wireup.tree.RangeSet;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Turns a spawn request into programs and places: it gives the info keys their meaning. */
public final class SpawnPlanner {
    private final StepPlan first;
    private final boolean allHere;
    private final JobFacts job;
    private final UserFiles files;
    private final Occupancy occupancy;
    private final Consumer<Host> onAdded;

    public SpawnPlanner(JobFacts job, ClusterSpec cluster, UserFiles files) {
        this(
                job,
                job.first(),
                cluster.allHosts(),
                cluster.launcher() == ClusterSpec.Launcher.NONE || cluster.launcher() == ClusterSpec.Launcher.FORK,
                files,
                cluster.added()::add);
    }

    /** {@code first} is step 0 as it was placed. With {@code allHere}, the hosts are all this machine. */
    public SpawnPlanner(
            JobFacts job,
            StepPlan first,
            List<Occupancy.HostSlots> hosts,
            boolean allHere,
            UserFiles files,
            Consumer<Host> onAdded) {
        this.onAdded = onAdded;
        this.job = job;
        this.first = first;
        this.allHere = allHere;
        this.files = files;
        occupancy = new Occupancy(hosts);
        first.ranksByNode().forEach((node, ranks) -> occupancy.add(node, ranks.size()));
    }

    /** The hosts that each program names. Any thread may call it. */
    List<HostList> hostsOf(JobRoot.Spawn request, StepPlan parents) throws UsageException {
        var hosts = new ArrayList<HostList>();
        for (SpawnRequest.Program wanted : request.programs()) {
            hosts.add(hostsOf(wanted.info(), homeOf(parentOf(request, parents))));
        }
        return hosts;
    }

    /** The hosts that the programs add to the job. Any thread may call it. */
    HostAdditions additionsOf(JobRoot.Spawn request, StepPlan parents) throws UsageException {
        var additions = new HostAdditions();
        for (SpawnRequest.Program wanted : request.programs()) {
            additions.addList(wanted.info().getOrDefault("add-host", ""));
            String file = wanted.info().get("add-hostfile");
            if (file != null) {
                additions.addFile(files, BytePaths.resolve(homeOf(parentOf(request, parents)), file));
            }
        }
        return additions;
    }

    /** They stay the job's, even if the spawn is refused. Each gets its daemon with its first rank. */
    void add(HostAdditions additions) throws UsageException {
        additions.applyTo(occupancy, job.host(), JobSpec.MAX_NODES, JobSpec.MAX_RANKS_PER_HOST, onAdded);
    }

    /** The slots stay taken until {@link #release}. */
    StepPlan plan(int number, JobRoot.Spawn request, StepPlan parents, List<HostList> hosts) throws UsageException {
        int parentRank = request.parentRank();
        LaunchSpec.Program parent = parentOf(request, parents);
        int parentNode = placed(parents).ranksByNode().entrySet().stream()
                .filter(share -> share.getValue().contains(parentRank))
                .findFirst()
                .orElseThrow()
                .getKey();
        var policies = new SpawnPolicies(request.programs());
        Optional<Binding> binding = policies.binding();
        var programs = new ArrayList<LaunchSpec.Program>();
        var nodeOfRank = new ArrayList<Integer>();
        try {
            for (SpawnRequest.Program wanted : request.programs()) {
                HostList named =
                        policies.hostsFor(wanted.ranks(), hosts.get(programs.size()), occupancy.hostsWithSlots());
                place(wanted, named, parentNode, nodeOfRank);
                programs.add(new LaunchSpec.Program(
                        wanted.ranks(),
                        wanted.command(),
                        BytePaths.resolve(homeOf(parent), wanted.info().getOrDefault("wdir", "")),
                        wanted.info().getOrDefault("path", ""),
                        parent.passed(),
                        variablesOf(wanted, parent),
                        "",
                        parent.withheld()));
            }
        } catch (UsageException e) {
            nodeOfRank.forEach(node -> occupancy.add(node, -1));
            throw e;
        }
        return new StepPlan(number, nodeOfRank.size(), programs, StepPlan.groupByNode(nodeOfRank), binding, 0);
    }

    /** Adds a host that gets ranks only in place of another, or by name. Returns its node. */
    public int addSpare(Host host) {
        onAdded.accept(host);
        occupancy.addHost(new Occupancy.HostSlots(host, 0, JobSpec.MAX_RANKS_PER_HOST));
        return occupancy.hostCount() - 1;
    }

    /** The job starts again, with these ranks and no others. */
    void restart(StepPlan next) {
        occupancy.empty();
        next.ranksByNode().forEach((node, ranks) -> {
            occupancy.add(node, ranks.size());
            if (occupancy.slotsOf(node) == 0) {
                occupancy.setSlots(node, ranks.size());
            }
        });
    }

    /** For a node that cannot be had. */
    public void avoid(int node) {
        occupancy.avoid(node);
    }

    void release(StepPlan plan) {
        plan.ranksByNode().forEach((node, ranks) -> occupancy.add(node, -ranks.size()));
    }

    /** Where something else has placed step 0, the supervisor's own plan does not say where. */
    private StepPlan placed(StepPlan step) {
        return step.isFirst() ? first : step;
    }

    private LaunchSpec.Program parentOf(JobRoot.Spawn request, StepPlan parents) {
        List<LaunchSpec.Program> programs = placed(parents).programs();
        return programs.get(LaunchSpec.appnumsOf(programs, RangeSet.only(request.parentRank()))
                .get(0));
    }

    private String homeOf(LaunchSpec.Program parent) {
        return parent.directoryFrom(job.directory());
    }

    private void place(SpawnRequest.Program program, HostList named, int parentNode, List<Integer> nodeOfRank)
            throws UsageException {
        if (named.isEmpty()) {
            for (int count = 0; count < program.ranks(); count++) {
                nodeOfRank.add(occupancy.takeAny());
            }
            return;
        }
        for (Host host : Placement.deal(program.ranks(), named)) {
            // A rank may pass on what MPI_Get_processor_name told it, which is not a faked node's name.
            boolean parents = host.name().equalsIgnoreCase("localhost") || (allHere && host.isThisMachine(job.host()));
            nodeOfRank.add(occupancy.take(host, parents ? parentNode : -1));
        }
    }

    private static Map<String, String> variablesOf(SpawnRequest.Program wanted, LaunchSpec.Program parent) {
        var variables = new LinkedHashMap<>(parent.assigned());
        wanted.info().forEach((key, value) -> {
            if (key.startsWith(Request.Program.VARIABLE)) {
                variables.put(key.substring(Request.Program.VARIABLE.length()), value);
            }
        });
        return variables;
    }

    private HostList hostsOf(Map<String, String> info, String directory) throws UsageException {
        var hosts = new HostList();
        for (String key : List.of("host", "hosts")) {
            if (info.containsKey(key)) {
                HostSyntax.addList(hosts, "the info key " + key, info.get(key));
            }
        }
        String file = info.get("hostfile");
        if (file == null) {
            return hosts;
        }
        HostList filed = HostSyntax.readFile(files, BytePaths.resolve(directory, file));
        return hosts.isEmpty() ? filed : hosts.withCountsFrom(filed);
    }
}
