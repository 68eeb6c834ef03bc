package dev.wireup.launcher.job;

import static java.util.Objects.requireNonNull;

import dev.wireup.node.context.Caller;
import dev.wireup.node.output.Output;
import dev.wireup.node.output.StreamRoute;
import dev.wireup.node.ranks.NodeShare;
import dev.wireup.node.ranks.Ranks;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.ClientHost;
import dev.wireup.stepd.ClientStep;
import dev.wireup.stepd.MpiPlugin;
import dev.wireup.stepd.SpawnRequest;
import dev.wireup.stepd.StepFailure;
import dev.wireup.stepd.StepSpec;
import dev.wireup.stepd.StepStage;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.supervisor.threads.Workers;
import dev.wireup.tree.RangeSet;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A job's steps: the user's own, and those that ranks spawn. It is the host of each. Main thread only. */
final class Steps {
    private final JobSpec spec;
    private final MpiPlugin plugin;
    private final Mailbox mailbox;
    private final Caller caller;
    private final Step first;
    private final Set<Step> spawned = new HashSet<>();
    private volatile @Nullable Parts parts;
    private @Nullable SpawnPlanner planner;
    private int count;
    private boolean finished;

    /** The parts of the job that are made after its first step. */
    record Parts(Ranks ranks, Output output, Termination termination, Witness witness) {}

    Steps(JobSpec spec, StepSpec firstSpec, MpiPlugin plugin, Mailbox mailbox, Caller caller) throws IOException {
        this.spec = spec;
        this.plugin = plugin;
        this.mailbox = mailbox;
        this.caller = caller;
        first = new Step(firstSpec, null, null);
    }

    void useParts(Parts given) {
        parts = given;
    }

    String firstTicket() {
        return first.client.ticket();
    }

    boolean isSpawning() {
        return !spawned.isEmpty();
    }

    /** For a message: a spawned rank that still runs. */
    Optional<String> anyChild() {
        return spawned.stream().findAny().map(Step::name);
    }

    /** If a step was cut short, the hooks now fail it, but the cause of that has come first. */
    void finish() {
        finished = true;
        first.conclude();
        List.copyOf(spawned).forEach(Step::conclude);
    }

    private Parts parts() {
        return requireNonNull(parts);
    }

    /** Most jobs never need it. */
    private SpawnPlanner planner() {
        if (planner == null) {
            planner = new SpawnPlanner(spec.cluster(), caller);
            first.plan = planner.planFirst(spec.launch());
        }
        return planner;
    }

    /** A hostfile may be a pipe or on a slow file system, so it is not the main thread that reads it. */
    private void readHostsAndSpawn(Step parent, SpawnRequest request) {
        SpawnPlanner places = planner();
        SpawnPlanner.Plan parents = requireNonNull(parent.plan);
        Workers.start(() -> {
            try {
                List<HostList> hosts = places.hostsOf(request, parents);
                mailbox.post(() -> spawn(parents, request, hosts));
            } catch (UsageException e) {
                mailbox.post(() -> refuse(request, String.valueOf(e.getMessage())));
            }
        });
    }

    private void spawn(SpawnPlanner.Plan parents, SpawnRequest request, List<HostList> hosts) {
        if (finished) {
            return;
        }
        try {
            SpawnPlanner.Plan plan = planner().plan(request, parents, hosts);
            var child = new Step(request.stepSpec(), request, plan);
            spawned.add(child);
            child.launch(plan);
        } catch (UsageException | IOException e) {
            refuse(request, String.valueOf(e.getMessage()));
        }
    }

    private void refuse(SpawnRequest request, String why) {
        if (!parts().termination().hasCause()) {
            String program =
                    ByteStrings.readable(request.programs().get(0).command().get(0));
            parts().output().announce("rank " + request.parentRank() + " cannot spawn " + program + ": " + why);
        }
        request.refuse(why);
    }

    private final class Step implements ClientHost {
        private final int number = count++;
        private final ClientStep client;
        private final @Nullable SpawnRequest request;
        private SpawnPlanner.@Nullable Plan plan;
        private @Nullable String refusal;
        private int uncleared;
        private boolean concluded;

        Step(StepSpec stepSpec, @Nullable SpawnRequest request, SpawnPlanner.@Nullable Plan plan) throws IOException {
            this.request = request;
            this.plan = plan;
            client = plugin.clientPrelaunch(stepSpec, this);
        }

        @Override
        public void stepFailed(StepFailure failure) {
            mailbox.post(() -> onFailed(failure));
        }

        @Override
        public void stageReached(StepStage stage) {
            if (request != null && stage == StepStage.LAUNCHED) {
                mailbox.post(() -> {
                    requireNonNull(plan)
                            .ranksByNode()
                            .keySet()
                            .forEach(node -> parts().ranks().confirm(node, number));
                    request.accept(client);
                });
            } else if (request != null && stage == StepStage.ENDED) {
                mailbox.post(this::clear);
            }
        }

        @Override
        public void logged(boolean toStderr, String text) {
            parts().output().print(toStderr, text);
        }

        @Override
        public void spawnRequested(SpawnRequest wish) {
            mailbox.post(() -> readHostsAndSpawn(this, wish));
        }

        String name() {
            return "step " + number + " ("
                    + ByteStrings.readable(
                            requireNonNull(plan).programs().get(0).arguments().get(0)) + ")";
        }

        void launch(SpawnPlanner.Plan places) {
            for (Map.Entry<Integer, RangeSet> share : places.ranksByNode().entrySet()) {
                int node = share.getKey();
                try {
                    if (refusal == null) {
                        List<List<StreamRoute>> routes = parts().output().routesOf(number, node, share.getValue());
                        parts().ranks()
                                .spawn(
                                        node,
                                        new NodeShare(
                                                number, client.ticket(), places.programs(), share.getValue(), routes),
                                        why -> {
                                            if (why.startsWith(Ranks.NO_DAEMON)) {
                                                planner().avoid(node);
                                            }
                                            onRefused(why);
                                        });
                    }
                } catch (IOException e) {
                    onRefused(String.valueOf(e.getMessage()));
                }
            }
        }

        void conclude() {
            concluded = true;
            client.fini(Duration.ZERO).failure().ifPresent(this::onFailed);
        }

        private void onFailed(StepFailure failure) {
            if (refusal == null) {
                Cause cause = Cause.of(failure, number, number == 0 ? "" : "in " + name() + ", ");
                if (cause.kind().equals("fence_timeout") && !concluded) {
                    parts().witness().beforeTimeout(() -> parts().termination().fail(cause));
                } else {
                    parts().termination().fail(cause);
                }
            }
        }

        private void onRefused(String why) {
            if (refusal == null) {
                refusal = why;
                clear();
            }
        }

        private void clear() {
            if (uncleared == 0 && spawned.contains(this)) {
                Set<Integer> nodes = requireNonNull(plan).ranksByNode().keySet();
                uncleared = nodes.size();
                nodes.forEach(node -> parts().ranks().clear(node, number, this::onCleared));
            }
        }

        private void onCleared() {
            if (--uncleared > 0) {
                return;
            }
            spawned.remove(this);
            planner().release(requireNonNull(plan));
            conclude();
            if (refusal != null) {
                refuse(requireNonNull(request), refusal);
            }
        }
    }
}
