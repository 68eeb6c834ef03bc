package dev.wireup.supervisor.job;

import static java.util.Objects.requireNonNull;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.stepd.StepStage;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.hosts.HostAdditions;
import dev.wireup.supervisor.hosts.HostList;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.threads.Mailbox;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The steps of one attempt at a job: the user's own, and those that ranks spawn. The supervisor's thread only. */
final class Steps {
    private final JobFacts job;
    private final Tasks tasks;
    private final JobOutput output;
    private final Mailbox mailbox;
    private final Termination termination;
    private final Listener listener;
    private final Step first;
    private final Map<Integer, Step> spawned = new LinkedHashMap<>();
    private int count;
    private boolean finished;
    private boolean abandoned;

    /** Hears nothing once the attempt has been abandoned. */
    interface Listener {
        /** Of a step that fails while the job runs. */
        void onFailed(Cause cause);

        /** Of a rank or a node that a step goes on without. */
        void onLoss(Cause loss);

        /** Of a step that has ended, and has not succeeded. */
        void onConcluded(Cause outcome);
    }

    Steps(
            JobFacts job,
            StepPlan plan,
            Tasks tasks,
            JobOutput output,
            Mailbox mailbox,
            Termination termination,
            Listener listener) {
        this.job = job;
        this.tasks = tasks;
        this.output = output;
        this.mailbox = mailbox;
        this.termination = termination;
        this.listener = listener;
        first = new Step(plan, null);
    }

    void openFirst(JobRoot.Opener opener) throws IOException {
        first.open(opener);
    }

    void startFirst() {
        first.start();
    }

    /** Of step 0. */
    int size() {
        return first.plan.size();
    }

    boolean isAnyRunning() {
        return !first.ended || !spawned.isEmpty();
    }

    Optional<String> nameOf(int number) {
        return Optional.ofNullable(spawned.get(number)).map(step -> step.plan.name());
    }

    /** The job is to start again. Nothing that these steps do counts any more. */
    void abandon() {
        abandoned = true;
    }

    /** A step that was cut short fails now, but the cause of that has come first. */
    void finish() {
        finished = true;
        first.conclude();
        List.copyOf(spawned.values()).forEach(Step::conclude);
    }

    /** A hostfile may be a pipe or on a slow file system, so it is read aside. */
    private void readHostsAndSpawn(StepPlan parent, JobRoot.Spawn request) {
        SpawnPlanner planner = tasks.planner().orElse(null);
        if (planner == null) {
            refuse(request, "under " + job.launcher() + "; start the job with mpiexec", "use mpiexec to spawn");
            return;
        }
        mailbox.runAside(() -> {
            try {
                List<HostList> hosts = planner.hostsOf(request, parent);
                HostAdditions additions = planner.additionsOf(request, parent);
                return () -> spawn(planner, parent, request, hosts, additions);
            } catch (UsageException e) {
                return () -> refuse(request, String.valueOf(e.getMessage()));
            }
        });
    }

    private void spawn(
            SpawnPlanner planner,
            StepPlan parent,
            JobRoot.Spawn request,
            List<HostList> hosts,
            HostAdditions additions) {
        // After the last step, the tasks are being finished and would start no other.
        if (termination.hasCause() || abandoned || !isAnyRunning()) {
            refuse(request, "the job is ending");
            return;
        }
        try {
            planner.add(additions);
            var child = new Step(planner.plan(count + 1, request, parent, hosts), request);
            child.open(request.opener());
            spawned.put(++count, child);
            child.start();
        } catch (UsageException | IOException e) {
            refuse(request, String.valueOf(e.getMessage()));
        }
    }

    private void refuse(JobRoot.Spawn request, String why) {
        refuse(request, ByteStrings.readable(request.programs().get(0).command().get(0)) + ": " + why, why);
    }

    private void refuse(JobRoot.Spawn request, String forUser, String forRank) {
        if (!termination.hasCause() && !abandoned) {
            output.announce("rank " + request.parentRank() + " cannot spawn " + forUser);
        }
        request.refuse().accept(forRank);
    }

    private static String wordsFor(StepStage stage) {
        return switch (stage) {
            case SET_UP -> "every node has joined";
            case LAUNCHED -> "every rank has started";
            case INITIALISED -> "every rank has come to MPI_Init";
            case FINALIZED -> "every rank has finalized";
            case ENDED -> "every rank has ended";
        };
    }

    private final class Step implements JobRoot.Listener {
        private final StepPlan plan;
        private final JobRoot.@Nullable Spawn request;
        private JobRoot.@Nullable Step root;
        private @Nullable String refusal;
        private boolean ended;

        Step(StepPlan plan, JobRoot.@Nullable Spawn request) {
            this.plan = plan;
            this.request = request;
        }

        @Override
        public void onFailed(Cause cause) {
            mailbox.post(() -> blame(cause, finished ? termination::fail : listener::onFailed));
        }

        @Override
        public void onLoss(Cause loss) {
            mailbox.post(() -> blame(loss, listener::onLoss));
        }

        @Override
        public void onStage(StepStage stage) {
            job.tell(output, () -> "step " + plan.number() + ": " + wordsFor(stage));
            if (stage == StepStage.ENDED) {
                mailbox.post(this::end);
            } else if (stage == StepStage.LAUNCHED) {
                mailbox.post(this::onLaunched);
            }
        }

        @Override
        public void onSpawn(JobRoot.Spawn asked) {
            mailbox.post(() -> readHostsAndSpawn(plan, asked));
        }

        void open(JobRoot.Opener opener) throws IOException {
            if (job.settings().debugging().verbose()) {
                tasks.describe(plan, line -> job.tell(output, () -> "step " + plan.number() + ": " + line));
            }
            root = opener.open(this);
        }

        void start() {
            tasks.start(plan, requireNonNull(root).ticket(), this::onRefused);
        }

        void conclude() {
            if (root != null) {
                root.conclude().ifPresent(cause -> blame(cause, listener::onConcluded));
            }
        }

        /** A spawn that is refused fails its step, and not the job. */
        private void blame(Cause cause, Consumer<Cause> judge) {
            if (refusal == null && !abandoned) {
                judge.accept(
                        request == null
                                ? cause
                                : cause.inStep(plan.number())
                                        .withMessage("in " + plan.name() + ", " + cause.message()));
            }
        }

        private void onLaunched() {
            if (!ended && !abandoned) {
                tasks.onLaunched(plan);
                if (request != null) {
                    request.accept().accept(requireNonNull(root));
                }
            }
        }

        private void onRefused(String why) {
            if (request == null && !abandoned) {
                termination.fail(Termination.FAILURE, why);
            } else if (!ended && !abandoned) {
                refusal = why;
                end();
            }
        }

        /** What step 0 leaves is cleared with the job, which saves every job a round trip. */
        private void end() {
            boolean again = ended;
            ended = true;
            if (!again && request != null && !finished && !abandoned) {
                tasks.clear(plan, this::onCleared);
            }
        }

        private void onCleared() {
            if (abandoned) {
                return;
            }
            spawned.remove(plan.number());
            tasks.planner().orElseThrow().release(plan);
            conclude();
            if (refusal != null) {
                refuse(requireNonNull(request), refusal);
            }
        }
    }
}
