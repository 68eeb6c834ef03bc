package dev.wireup.stepd;

import dev.wireup.agent.root.RootCore;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.Message;
import dev.wireup.agent.step.Stage;
import dev.wireup.protocol.Request;
import dev.wireup.tree.RangeSet;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/** Brings the root's news to the host, and keeps the host's own exceptions out of the agent. */
final class HostCalls implements RootCore.Observer {
    private final ClientHost host;
    private final StepSpec spec;
    private final Lineage lineage;

    HostCalls(ClientHost host, StepSpec spec, Lineage lineage) {
        this.host = host;
        this.spec = spec;
        this.lineage = lineage;
    }

    static Consumer<Failure> guarded(Consumer<StepFailure> callback) {
        return failure -> call("stepFailed", () -> callback.accept(new StepFailure(failure)));
    }

    @Override
    public void onFailed(Failure failure) {
        guarded(host::stepFailed).accept(failure);
    }

    @Override
    public void onStage(Stage stage) {
        call("stageReached", () -> host.stageReached(StepStage.valueOf(stage.name())));
    }

    @Override
    public void onSpawn(String parent, Message.Spawn spawn, Consumer<Message.Answer> answer) {
        var programs = new ArrayList<SpawnRequest.Program>();
        long size = 0;
        for (Request.Program program : spawn.request().programs()) {
            programs.add(new SpawnRequest.Program(
                    program.ranks(), List.copyOf(program.command()), Map.copyOf(program.info())));
            size += program.ranks();
        }
        if (size > RangeSet.LIMIT) {
            answer.accept(new Message.Answer(spawn.id(), false, "more_than_" + RangeSet.LIMIT + "_ranks"));
            return;
        }
        int jobSize = (int) Math.min(Integer.MAX_VALUE, size + lineage.family().size());
        StepSpec child = spec.forChild(
                (int) size, jobSize, lineage, parent, spawn.request().preput());
        var request = new SpawnRequest(
                spawn.rank(),
                List.copyOf(programs),
                child,
                (granted, text) -> lineage.service()
                        .loop()
                        .post(() -> answer.accept(new Message.Answer(spawn.id(), granted, text))));
        if (!call("spawnRequested", () -> host.spawnRequested(request))) {
            request.refuse("spawn failed");
        }
    }

    /** Returns false if it threw. */
    static boolean call(String method, Runnable call) {
        try {
            call.run();
            return true;
        } catch (RuntimeException e) {
            LoggerFactory.getLogger(MpiPlugin.class).error("The host's {} threw", method, e);
            return false;
        }
    }
}
