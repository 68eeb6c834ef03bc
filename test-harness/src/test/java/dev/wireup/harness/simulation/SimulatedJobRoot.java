package dev.wireup.harness.simulation;

import dev.wireup.agent.root.NameTable;
import dev.wireup.agent.root.RootCore;
import dev.wireup.agent.root.StepRegistry;
import dev.wireup.agent.step.Answer;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.Message;
import dev.wireup.agent.step.OnLoss;
import dev.wireup.agent.step.SpawnContext;
import dev.wireup.agent.step.Stage;
import dev.wireup.agent.step.StepIdentity;
import dev.wireup.agent.step.StepRules;
import dev.wireup.protocol.Request;
import dev.wireup.stepd.SpawnRequest;
import dev.wireup.stepd.StepStage;
import dev.wireup.stepd.watch.RankRecord;
import dev.wireup.stepd.watch.RankStateCollector;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.job.JobOutput;
import dev.wireup.supervisor.job.JobRoot;
import dev.wireup.supervisor.status.Diagnosis;
import dev.wireup.tree.root.TreeRoot;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;

/** The supervisor's root, made of the production cores in simulated time. A ticket is the step's number. */
final class SimulatedJobRoot implements JobRoot {
    static final Duration FENCE_TIMEOUT = Duration.ofSeconds(40);

    final List<StepIdentity> steps = new ArrayList<>();
    /** The numbers of the steps that have not been concluded. */
    final Set<Integer> open = new TreeSet<>();

    Runnable kill;
    private final TreeRoot tree;
    private final Clock clock;
    private final int size;
    private final OnLoss onLoss;
    private final StepRegistry registry;

    SimulatedJobRoot(TreeRoot tree, Clock clock, int size, OnLoss onLoss) {
        this.onLoss = onLoss;
        this.tree = tree;
        this.clock = clock;
        this.size = size;
        registry = new StepRegistry(new NameTable(), tree, clock, FENCE_TIMEOUT);
    }

    static Cause causeOf(Failure failure) {
        return new Cause(
                failure.kind().name().toLowerCase(Locale.ROOT),
                failure.exitStatus(),
                failure.message(),
                0,
                failure.rank(),
                failure.host(),
                0);
    }

    @Override
    public Step open(Listener listener, JobOutput output, Runnable given) {
        kill = given;
        return new CoreStep(size, SpawnContext.NONE, listener);
    }

    @Override
    public Step reopen(int ranks, Listener listener) {
        return new CoreStep(ranks, SpawnContext.NONE, listener);
    }

    @Override
    public void noteEnding() {}

    @Override
    public Optional<RankStateCollector.Running> running() {
        return Optional.empty();
    }

    @Override
    public Diagnosis why() {
        return Diagnosis.NONE;
    }

    @Override
    public Diagnosis latestWhy() {
        return Diagnosis.NONE;
    }

    @Override
    public long bytesWritten() {
        return 0;
    }

    @Override
    public String stacks() {
        return "";
    }

    @Override
    public Optional<String> hintAbout(int step, int rank) {
        return Optional.empty();
    }

    @Override
    public void stop() {}

    @Override
    public List<List<RankRecord>> records() {
        return List.of();
    }

    private final class CoreStep implements Step, RootCore.Observer {
        private final int number = steps.size();
        private final Listener listener;
        private final RootCore core;

        CoreStep(int ranks, SpawnContext context, Listener listener) {
            this.listener = listener;
            steps.add(new StepIdentity(number, "step" + number, ranks));
            open.add(number);
            core = new RootCore(
                    steps.get(number),
                    new StepRules(Duration.ofDays(1), FENCE_TIMEOUT, false, false, onLoss),
                    context,
                    registry,
                    tree,
                    clock,
                    this);
        }

        @Override
        public String ticket() {
            return Integer.toString(number);
        }

        @Override
        public Optional<Cause> conclude() {
            Optional<Failure> failure = core.conclude();
            core.close();
            open.remove(number);
            return failure.map(SimulatedJobRoot::causeOf);
        }

        @Override
        public void onFailed(Failure failure) {
            listener.onFailed(causeOf(failure));
        }

        @Override
        public void onLoss(Failure loss) {
            listener.onLoss(causeOf(loss));
        }

        @Override
        public void onStage(Stage stage) {
            listener.onStage(StepStage.valueOf(stage.name()));
        }

        @Override
        public void onSpawn(String parent, Message.Spawn spawn, Consumer<Answer> answer) {
            Request.Program program = spawn.request().programs().get(0);
            listener.onSpawn(new Spawn(
                    spawn.rank(),
                    List.of(new SpawnRequest.Program(program.ranks(), program.command(), program.info())),
                    child -> new CoreStep(program.ranks(), new SpawnContext(0, parent, Map.of()), child),
                    child -> answer.accept(Answer.granted("step" + child.ticket())),
                    why -> answer.accept(Answer.refused("refused"))));
        }
    }
}
