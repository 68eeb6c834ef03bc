package dev.wireup.launcher.job;

import dev.wireup.node.context.Caller;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.output.Output;
import dev.wireup.node.process.JobControl;
import dev.wireup.node.ranks.LocalRanks;
import dev.wireup.node.ranks.Machine;
import dev.wireup.node.ranks.PlacedTasks;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.job.JobFacts;
import dev.wireup.supervisor.job.StepPlan;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.tree.service.MemberService;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The tasks of a job whose only host is this machine. The launcher starts them itself, with no daemon. */
final class LocalTasks extends PlacedTasks {
    private final JobSpec spec;
    private final JobControl control;
    private final LocalRanks ranks;
    private @Nullable Singleton singleton;

    LocalTasks(JobSpec spec, JobFacts facts, JobContext context, RootService root, Output output, JobControl control)
            throws IOException {
        super(facts, spec.cluster(), context.caller(), output);
        this.spec = spec;
        this.control = control;
        Caller caller = context.caller();
        String name = spec.cluster().nodes().get(0).host().name();
        MemberService tree = root.localMember();
        tree.join(name, spec.cluster().joinTimeout());
        ranks = new LocalRanks(
                new Machine(name, spec.launch(), caller, tree, output.capture(), context),
                control,
                caller.streams()::closeStdin);
    }

    @Override
    public void start(StepPlan step, String ticket, Consumer<String> onRefused) {
        try {
            if (step.number() > 0) {
                ranks.start(shareOf(step, ticket, 0), refusal -> refusal.ifPresent(onRefused));
            } else if (spec.singleton().isEmpty()) {
                ranks.start(
                        shareOf(step, ticket, 0),
                        refusal -> refusal.ifPresentOrElse(onRefused, () -> openOutput(onRefused)));
            } else if (openOutput(onRefused)) {
                singleton = new Singleton(spec.singleton().get(), ranks.adopt(ticket), control.mailbox());
                singleton.serve();
            }
        } catch (IOException e) {
            onRefused.accept(String.valueOf(e.getMessage()));
        }
    }

    @Override
    public void onLaunched(StepPlan step) {
        ranks.confirm(step.number());
    }

    @Override
    public void clear(StepPlan step, Runnable done) {
        ranks.clear(step.number(), done);
    }

    @Override
    public void await(BooleanSupplier hasSteps) throws InterruptedException {
        ranks.await(hasSteps);
        control.mailbox()
                .await(() -> singleton == null
                        || singleton.isGone()
                        || control.termination().isGraceOver());
    }

    @Override
    public void finish() {
        if (singleton != null) {
            singleton.close(control.termination().hasCause());
        }
    }

    @Override
    public void askToEnd(Signal signal) {
        ranks.askToEnd(signal);
        if (singleton != null) {
            singleton.end(false);
        }
    }

    @Override
    public void signal(Signal signal) {
        ranks.signal(signal);
    }
}
