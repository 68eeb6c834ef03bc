package dev.wireup.cluster.tasks;

import static java.util.Objects.requireNonNull;

import dev.wireup.cluster.bootstrap.DaemonBootstrap;
import dev.wireup.cluster.bootstrap.JobTree;
import dev.wireup.cluster.orders.DaemonChannel;
import dev.wireup.cluster.orders.DaemonEvent;
import dev.wireup.cluster.orders.DaemonEventCodec;
import dev.wireup.cluster.orders.Order;
import dev.wireup.cluster.start.DaemonCommands;
import dev.wireup.node.context.Caller;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.output.Output;
import dev.wireup.node.output.OutputBatch;
import dev.wireup.node.process.JobControl;
import dev.wireup.node.ranks.NodeShare;
import dev.wireup.node.ranks.PlacedTasks;
import dev.wireup.supervisor.batch.BatchSystem;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.job.JobFacts;
import dev.wireup.supervisor.job.Nodes;
import dev.wireup.supervisor.job.StepPlan;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.spec.Recovery;
import dev.wireup.supervisor.spec.SentVariables;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Timers;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.root.TreeRoot;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A job's tasks behind a daemon on each node. Main thread only. */
public final class RemoteTasks extends PlacedTasks {
    /** The credit of all daemons' pumps together, and the most that one pump gets. */
    private static final int TOTAL_WINDOW_BYTES = 32 << 20;

    private static final int MAX_WINDOW_BYTES = 1 << 20;
    private static final Duration LAST_WORDS_PATIENCE = Duration.ofSeconds(1);
    private static final Duration LAUNCH_PROCESS_PATIENCE = Duration.ofMillis(300);

    private final JobSpec spec;
    private final Caller caller;
    private final Recovery recovery;
    private final Output output;
    private final Mailbox mailbox;
    private final Termination termination;
    private final EventLoop loop;
    private final DaemonChannel daemons;
    private final DaemonBootstrap bootstrap;
    private final Preloader preloader;
    private final @Nullable InputSender input;
    private final List<Waiting> waiting = new ArrayList<>();

    // Sets of daemons.
    private final BitSet present = new BitSet();
    private final BitSet startedLate = new BitSet();
    private final BitSet joined = new BitSet();
    private final BitSet working = new BitSet();

    private @Nullable Consumer<String> afterLastWords;
    private @Nullable SpareDaemons spares;
    private int firstLost;
    private boolean launched;

    /** A share whose daemon has yet to come. */
    private record Waiting(int member, NodeShare share, Consumer<String> onRefused) {}

    /** Starts nothing yet. */
    public RemoteTasks(
            JobSpec spec, JobFacts facts, JobContext context, JobTree tree, Output output, JobControl control)
            throws IOException {
        super(facts, spec.cluster(), context.caller(), output);
        this.spec = spec;
        this.output = output;
        caller = context.caller();
        recovery = spec.settings().recovery();
        mailbox = control.mailbox();
        termination = control.termination();
        loop = tree.service().loop();
        daemons = tree.line(firstNode() == 0 ? spec.cluster().allHosts().size() : 0, new Reports());
        bootstrap = tree.bootstrap(
                new DaemonCommands(spec.cluster(), caller, false, recovery.outlivesNodes()),
                context,
                daemons,
                control,
                this::tellOfCommand);
        bootstrap.sendOnly(SentVariables.of(spec.launch()));
        bootstrap.allowGrowth(
                tree.service(), spec.settings().ports(), context, control, daemons, this::tellOfCommand, false);
        preloader = new Preloader(spec.launch(), caller, mailbox, daemons);
        launched = firstNode() > 0;
        joined.set(1, launched);
        input = launched ? null : InputSender.open(spec, caller, daemons, control, output::announce);
        if (!launched) {
            caller.streams().closeStdin();
        }
        context.cleanup().atEnd(this::stopInput);
    }

    @Override
    public void prepare() throws InterruptedException {
        if (recovery.rule() == Recovery.Rule.RESTART) {
            spares = new SpareDaemons(
                    spec.cluster(), recovery.spares(), bootstrap, planner().orElseThrow(), output);
        }
        bootstrap.run();
        preloader.sendToFirst(spec.cluster(), termination);
    }

    @Override
    public void start(StepPlan step, String ticket, Consumer<String> onRefused) {
        if (!launched && !openOutput(onRefused)) {
            return;
        }
        try {
            var shares = new ArrayList<Waiting>();
            for (int node : step.ranksByNode().tailMap(firstNode()).keySet()) {
                shares.add(new Waiting(node + 1, shareOf(step, daemons.withoutSecret(ticket), node), onRefused));
            }
            if (!launched) {
                // One broadcast, since the plan holds the whole environment.
                daemons.sendToAll(plan());
                shares.forEach(share -> working.set(share.member()));
                // A host that was asked what it has, and got no rank, has nothing to set up.
                joined.set(1, spec.cluster().nodes().size() + 1);
                joined.andNot(working);
                launched = true;
            }
            shares.forEach(this::startOnceDaemonIsUp);
        } catch (IOException e) {
            onRefused.accept(String.valueOf(e.getMessage()));
        }
    }

    @Override
    public void onLaunched(StepPlan step) {
        super.onLaunched(step);
        if (step.number() > 0) {
            step.ranksByNode()
                    .tailMap(firstNode())
                    .keySet()
                    .forEach(node -> daemons.send(node + 1, new Order.Confirm(step.number())));
        }
    }

    @Override
    public void clear(StepPlan step, Runnable done) {
        waiting.removeIf(each -> each.share().step() == step.number());
        var members = new BitSet();
        step.ranksByNode().keySet().forEach(node -> members.set(node + 1, working.get(node + 1)));
        ask(RangeSet.of(members), new Order.Clear(step.number()), Duration.ZERO, answers -> done.run());
    }

    @Override
    public void endAttempt(Runnable afterLastWords, Runnable done) {
        waiting.clear();
        // Only the first attempt reads stdin.
        stopInput();
        RangeSet members = RangeSet.of(working);
        ask(members, new Order.Flush(output.messagePump()), LAST_WORDS_PATIENCE, flushed -> {
            afterLastWords.run();
            ask(members, Order.Simple.END_ATTEMPT, Duration.ZERO, answers -> done.run());
        });
    }

    @Override
    public Nodes nodes() {
        return requireNonNull(spares);
    }

    @Override
    public void await(BooleanSupplier hasSteps) throws InterruptedException {
        if (launched && !bootstrap.awaitAll(joined)) {
            var late = new BitSet();
            late.set(1, spec.cluster().nodes().size() + 1);
            late.andNot(joined);
            String limit = Timers.describe(spec.cluster().joinTimeout());
            termination.fail(
                    Termination.FAILURE,
                    "the job was not set up on " + bootstrap.namesOf(RangeSet.of(late)) + " within " + limit);
        }
        mailbox.await(() -> !hasSteps.getAsBoolean() || termination.hasCause());
        daemons.sendToAll(Order.Simple.FINISH);
        new FinishingDaemons(working, daemons, mailbox, termination, this::giveUpOn).await();
        mailbox.await(() -> afterLastWords == null || firstLost == 0, LAST_WORDS_PATIENCE);
        sayLastWords();
        stopInput();
        bootstrap.dismiss(() -> present);
    }

    @Override
    public int daemonsUp() {
        return present.cardinality();
    }

    @Override
    public void askToEnd(Signal signal) {
        signal(signal);
    }

    @Override
    public void signal(Signal signal) {
        if (launched) {
            daemons.sendToAll(new Order.Deliver(signal));
        }
    }

    @Override
    public void afterLastWords(Consumer<String> action) {
        afterLastWords = action;
        if (launched && working.isEmpty()) {
            // The tree may have stopped, and would never answer.
            sayLastWords();
            return;
        }
        // Whatever started a lost daemon may be about to say why it ended.
        ask(
                RangeSet.of(working),
                new Order.Flush(output.messagePump()),
                LAST_WORDS_PATIENCE,
                answers -> mailbox.after(firstLost == 0 ? Duration.ZERO : LAUNCH_PROCESS_PATIENCE, this::sayLastWords));
    }

    /** In a job that has begun without daemons, the launcher itself runs the ranks of node 0. */
    private int firstNode() {
        return spec.cluster().launcher() == ClusterSpec.Launcher.NONE ? 1 : 0;
    }

    private void ask(RangeSet members, Order order, Duration patience, Consumer<Map<Integer, String>> done) {
        daemons.ask(members, order, patience, answers -> mailbox.post(() -> done.accept(answers)));
    }

    private Order plan() {
        Map<String, String> environment = bootstrap.sent().among(spec.launch().environment());
        // Links may not be encrypted, and each daemon has this variable already.
        environment.remove(
                (firstNode() > 0 ? BatchSystem.of(environment) : spec.cluster().batch()).secretVariable());
        return new Order.Plan(
                spec.launch().withEnvironment(environment),
                caller.shell(),
                Math.min(
                        MAX_WINDOW_BYTES,
                        TOTAL_WINDOW_BYTES / spec.cluster().nodes().size()));
    }

    private void startOnceDaemonIsUp(Waiting task) {
        int member = task.member();
        if (!present.get(member)) {
            waiting.add(task);
            if (!startedLate.get(member)) {
                startedLate.set(member);
                bootstrap.startLate(member, why -> onUnreachable(member, why));
            }
        } else if (!preloader.hasReached(member)) {
            waiting.add(task);
            Runnable start = () -> takeWaitingFor(member).forEach(this::startOnceDaemonIsUp);
            preloader.sendLate(member, spec.cluster(), start, why -> onUnreachable(member, why));
        } else if (!termination.hasCause()) {
            if (!working.get(member)) {
                working.set(member);
                daemons.send(member, plan());
            }
            ask(
                    RangeSet.only(member),
                    new Order.Start(task.share()),
                    Duration.ZERO,
                    answers -> onStarted(task, answers.get(member)));
        }
    }

    /** Without an answer the daemon is lost, and the step can never have all its ranks. */
    private void onStarted(Waiting task, @Nullable String refusal) {
        if (refusal == null && spares == null) {
            String host = bootstrap.namesOf(RangeSet.only(task.member()));
            // After the loss itself, which says more if it ends the job.
            loop.post(() ->
                    mailbox.post(() -> task.onRefused().accept("lost " + host + " before its ranks had started")));
        } else if (refusal != null && !refusal.isEmpty()) {
            task.onRefused().accept(refusal);
        }
        // An attempt that is abandoned waits for no node any more.
        if (task.share().isFirst() && (spares != null || "".equals(refusal))) {
            joined.set(task.member());
        }
    }

    private void onUnreachable(int member, String why) {
        startedLate.clear(member);
        for (Waiting task : takeWaitingFor(member)) {
            planner().orElseThrow().avoid(member - 1);
            task.onRefused().accept(why);
        }
    }

    private List<Waiting> takeWaitingFor(int member) {
        var taken = new ArrayList<Waiting>();
        waiting.removeIf(task -> task.member() == member && taken.add(task));
        return taken;
    }

    private void giveUpOn(BitSet silent) {
        sayLastWords();
        output.announce("gave up on " + bootstrap.namesOf(RangeSet.of(silent)) + ", where the daemon does not answer");
        present.andNot(silent);
    }

    private void onReport(int member, DaemonEvent report) {
        if (report instanceof DaemonEvent.Failed failed) {
            termination.fail(failed.cause());
        } else if (report instanceof DaemonEvent.Warned warned) {
            output.announce(warned.text());
        } else if (report == DaemonEvent.Simple.INPUT_CLOSED && input != null) {
            input.onClosed(member);
        } else if (report == DaemonEvent.Simple.DONE) {
            working.clear(member);
        } else {
            bootstrap.onReport(report);
        }
    }

    private void onGone(int member, String reason) {
        boolean matters = !launched || working.get(member);
        present.clear(member);
        Optional.ofNullable(input).ifPresent(each -> each.onClosed(member));
        Optional.ofNullable(spares).ifPresent(each -> each.onGone(member));
        planner().orElseThrow().avoid(member - 1);
        if (matters) {
            String host = bootstrap.namesOf(RangeSet.only(member));
            var loss = new Cause("lost_node", Termination.FAILURE, "lost " + host + ": " + reason, 0, -1, host, 0);
            if (launched) {
                termination.loseNode(loss);
            } else {
                termination.fail(loss);
            }
            firstLost = firstLost == 0 && afterLastWords != null ? member : firstLost;
        }
        working.clear(member);
    }

    private void sayLastWords() {
        Consumer<String> action = afterLastWords;
        afterLastWords = null;
        if (action != null) {
            action.accept(firstLost == 0 ? "" : bootstrap.lastWordsOf(firstLost));
        }
    }

    private void stopInput() {
        if (input != null) {
            input.stop();
        }
    }

    /** On the agent's thread. The streams go straight to their own threads, and the rest to the main one. */
    private final class Reports implements TreeRoot.Listener {
        @Override
        public void onMessage(int member, byte[] payload) {
            DaemonEvent report = DaemonEventCodec.decode(payload);
            if (report instanceof DaemonEvent.Written written) {
                OutputBatch batch = written.batch();
                output.write(batch, () -> daemons.send(member, new Order.Credit(batch.pump(), batch.credit())));
            } else if (report == DaemonEvent.Simple.WANT_INPUT && input != null) {
                input.onWanted(member);
            } else {
                mailbox.post(() -> onReport(member, report));
            }
        }

        @Override
        public void onMemberAttached(int member) {
            mailbox.post(() -> {
                present.set(member);
                Optional.ofNullable(spares).ifPresent(each -> each.onAttached(member));
                tell(() -> "the daemon on " + spec.cluster().hostOf(member).name() + " is up");
                bootstrap.onAttached(member);
                takeWaitingFor(member).forEach(RemoteTasks.this::startOnceDaemonIsUp);
            });
        }

        @Override
        public void onMemberGone(int member, String reason) {
            // Once the steps' roots have heard of it too, since they can name its ranks.
            loop.post(() -> mailbox.post(() -> onGone(member, reason)));
        }
    }
}
