package dev.wireup.launcher.job;

import dev.wireup.cluster.bootstrap.JobTree;
import dev.wireup.cluster.tasks.RemoteTasks;
import dev.wireup.node.context.Caller;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.output.Output;
import dev.wireup.node.process.JobControl;
import dev.wireup.node.ranks.LocalRanks;
import dev.wireup.node.ranks.Machine;
import dev.wireup.node.ranks.PlacedTasks;
import dev.wireup.node.ranks.Preloads;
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

/**
 * The tasks of a job whose only host is this machine. The launcher starts them itself, and only hosts that spawns add
 * get a daemon.
 */
final class LocalTasks extends PlacedTasks {
    private final JobSpec spec;
    private final JobControl control;
    private final LocalRanks ranks;
    private final JobFacts facts;
    private final JobContext context;
    private final RootService root;
    private final Output output;
    private @Nullable Singleton singleton;
    private @Nullable RemoteTasks added;

    LocalTasks(JobSpec spec, JobFacts facts, JobContext context, RootService root, Output output, JobControl control)
            throws IOException {
        super(facts, spec.cluster(), context.caller(), output);
        this.spec = spec;
        this.control = control;
        this.facts = facts;
        this.context = context;
        this.root = root;
        this.output = output;
        Caller caller = context.caller();
        String name = spec.cluster().nodes().get(0).host().name();
        MemberService tree = root.localMember();
        tree.join(name, spec.cluster().joinTimeout());
        ranks = new LocalRanks(
                new Machine(
                        name,
                        Preloads.installHere(spec.launch(), context),
                        caller,
                        tree,
                        output.capture(),
                        context,
                        output::announce),
                control,
                caller.streams()::closeStdin);
    }

    @Override
    public void start(StepPlan step, String ticket, Consumer<String> onRefused) {
        try {
            if (step.number() > 0) {
                spawn(step, ticket, onRefused);
            } else if (!step.isFirst()) {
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
        super.onLaunched(step);
        ranks.confirm(step.number());
        if (added != null) {
            added.onLaunched(step);
        }
    }

    @Override
    public void clear(StepPlan step, Runnable done) {
        RemoteTasks remote = added;
        ranks.clear(step.number(), remote == null ? done : () -> remote.clear(step, done));
    }

    @Override
    public void await(BooleanSupplier hasSteps) throws InterruptedException {
        ranks.await(hasSteps);
        if (added != null) {
            added.await(hasSteps);
        }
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
        if (added != null) {
            added.askToEnd(signal);
        }
        if (singleton != null) {
            singleton.end(false);
        }
    }

    @Override
    public void signal(Signal signal) {
        ranks.signal(signal);
        if (added != null) {
            added.signal(signal);
        }
    }

    @Override
    public void endAttempt(Runnable afterLastWords, Runnable done) {
        RemoteTasks remote = added;
        afterLastWords.run();
        ranks.endAttempt(remote == null ? done : () -> remote.endAttempt(() -> {}, done));
    }

    @Override
    public void afterLastWords(Consumer<String> action) {
        if (added == null) {
            action.accept("");
        } else {
            added.afterLastWords(action);
        }
    }

    private void spawn(StepPlan step, String ticket, Consumer<String> onRefused) throws IOException {
        if (step.ranksByNode().containsKey(0)) {
            ranks.start(shareOf(step, ticket, 0), refusal -> refusal.ifPresent(onRefused));
        }
        if (step.ranksByNode().lastKey() > 0) {
            if (added == null) {
                added = new RemoteTasks(spec, facts, context, JobTree.withoutDaemons(root), output, control);
                added.sharePlannerOf(this);
            }
            added.start(step, ticket, onRefused);
        }
    }
}
