package dev.wireup.cluster.tasks;

import dev.wireup.cluster.bootstrap.DaemonBootstrap;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.job.JobOutput;
import dev.wireup.supervisor.job.Nodes;
import dev.wireup.supervisor.job.SpawnPlanner;
import dev.wireup.supervisor.spec.ClusterSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Which of a job's nodes are lost, and which others can stand in for them at a restart. Main thread only. */
final class SpareDaemons implements Nodes {
    private final ClusterSpec cluster;
    private final DaemonBootstrap bootstrap;
    private final SpawnPlanner planner;
    private final JobOutput output;
    private final boolean manual;
    private final List<Integer> spares = new ArrayList<>();
    /** Under {@code -launcher manual}: for each name of a lost daemon, the node that it will be if it comes back. */
    private final Map<String, Integer> returning = new HashMap<>();

    private final Map<Integer, State> states = new HashMap<>();

    /** The user's spares come before the hosts that the job has but does not use. */
    SpareDaemons(
            ClusterSpec cluster, List<Host> named, DaemonBootstrap bootstrap, SpawnPlanner planner, JobOutput output) {
        this.cluster = cluster;
        this.bootstrap = bootstrap;
        this.planner = planner;
        this.output = output;
        manual = cluster.launcher() == ClusterSpec.Launcher.MANUAL;
        var unused = new LinkedHashMap<String, Integer>();
        for (int node = 0; node < cluster.allHosts().size(); node++) {
            // A host that was asked what it has is a node, even if it got no rank.
            if (node >= cluster.nodes().size()
                    || cluster.nodes().get(node).ranks().isEmpty()) {
                unused.put(cluster.hostOf(node + 1).key(), node);
            }
        }
        for (Host host : named) {
            Integer known = unused.remove(host.key());
            spares.add(known == null ? planner.addSpare(host) : known);
        }
        spares.addAll(unused.values());
        if (manual) {
            // The root refuses a daemon that it does not expect.
            spares.stream().filter(node -> cluster.isAdded(node + 1)).forEach(this::start);
        }
    }

    void onAttached(int member) {
        states.put(member - 1, State.UP);
    }

    void onGone(int member) {
        states.put(member - 1, State.LOST);
        if (manual) {
            Host host = cluster.hostOf(member);
            int node = planner.addSpare(host);
            returning.put(host.key(), node);
            start(node);
        }
    }

    @Override
    public State stateOf(int node) {
        return states.getOrDefault(node, State.NOT_ASKED_FOR);
    }

    @Override
    public String nameOf(int node) {
        return cluster.hostOf(node + 1).name();
    }

    @Override
    public void start(int node) {
        states.put(node, manual ? State.AWAITED : State.STARTING);
        bootstrap.startLate(node + 1, why -> {
            if (states.replace(node, State.STARTING, State.LOST)) {
                output.announce(why);
            }
            states.replace(node, State.AWAITED, State.LOST);
        });
    }

    /** A daemon that has come back gets its own ranks again, and else anybody's. */
    @Override
    public List<Integer> sparesFor(int node) {
        return Stream.of(
                        Stream.ofNullable(returning.get(cluster.hostOf(node + 1).key())),
                        spares.stream(),
                        returning.values().stream())
                .flatMap(each -> each)
                .toList();
    }
}
