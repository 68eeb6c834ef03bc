package dev.wireup.stepd;

import dev.wireup.agent.root.RootCore;
import dev.wireup.agent.step.Answer;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.Message;
import dev.wireup.agent.step.SpawnContext;
import dev.wireup.agent.step.Stage;
import dev.wireup.protocol.Request;
import dev.wireup.tree.RangeSet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/** Brings the root's news to the embedder, and keeps the embedder's own exceptions out of the agent. */
final class EmbedderCalls implements RootCore.Observer {
    /** Stands in a spawned step's KVS. */
    private static final String FIRST_STEP = "wireup-first-step";

    private final ClientHost embedder;
    private final StepSpec spec;
    private final SharedStepRoot sharedRoot;

    EmbedderCalls(ClientHost embedder, StepSpec spec, SharedStepRoot sharedRoot) {
        this.embedder = embedder;
        this.spec = spec;
        this.sharedRoot = sharedRoot;
    }

    /** The name of the job's first step, which is the one thing that all of its steps can know it by. */
    static String jobOf(String step, SpawnContext context) {
        return context.preput().getOrDefault(FIRST_STEP, step);
    }

    static Consumer<Failure> guarded(Consumer<StepFailure> callback) {
        return failure -> call("stepFailed", () -> callback.accept(new StepFailure(failure)));
    }

    @Override
    public void onFailed(Failure failure) {
        guarded(embedder::stepFailed).accept(failure);
    }

    @Override
    public void onLoss(Failure loss) {
        call("rankLost", () -> embedder.rankLost(new StepFailure(loss)));
    }

    @Override
    public void onStage(Stage stage) {
        call("stageReached", () -> embedder.stageReached(StepStage.valueOf(stage.name())));
    }

    @Override
    public void onSpawn(String parent, Message.Spawn spawn, Consumer<Answer> answer) {
        var programs = new ArrayList<SpawnRequest.Program>();
        long size = 0;
        for (Request.Program program : spawn.request().programs()) {
            programs.add(new SpawnRequest.Program(
                    program.ranks(), List.copyOf(program.command()), Map.copyOf(program.info())));
            size += program.ranks();
        }
        if (size > RangeSet.LIMIT) {
            answer.accept(Answer.refused("more_than_" + RangeSet.LIMIT + "_ranks"));
            return;
        }
        int jobSize =
                (int) Math.min(Integer.MAX_VALUE, size + sharedRoot.steps().size());
        var preput = new HashMap<>(spawn.request().preput());
        preput.put(FIRST_STEP, jobOf(parent, spec.spawnContext()));
        StepSpec child = spec.forChild((int) size, jobSize, sharedRoot, parent, preput);
        var request = new SpawnRequest(
                spawn.rank(),
                List.copyOf(programs),
                child,
                (granted, text) -> sharedRoot.service().loop().post(() -> answer.accept(new Answer(granted, text))));
        if (!call("spawnRequested", () -> embedder.spawnRequested(request))) {
            request.refuse("spawn failed");
        }
    }

    /** Returns false if it threw. */
    static boolean call(String method, Runnable call) {
        try {
            call.run();
            return true;
        } catch (RuntimeException e) {
            LoggerFactory.getLogger(MpiPlugin.class).error("The embedder's {} threw", method, e);
            return false;
        }
    }
}
