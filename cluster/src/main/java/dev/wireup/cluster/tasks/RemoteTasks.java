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
import dev.wireup.node.ranks.PlacedTasks;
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
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.root.TreeRoot;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A job's tasks behind a daemon on each node: it follows the daemons, and ends their parts. Main thread only. */
public final class RemoteTasks extends PlacedTasks {
    private static final Duration LAST_WORDS_PATIENCE = Duration.ofSeconds(1);
    private static final Duration LAUNCH_PROCESS_PATIENCE = Duration.ofMillis(300);

    private final JobSpec spec;
    private final Recovery recovery;
    private final Output output;
    private final Mailbox mailbox;
    private final Termination termination;
    private final EventLoop loop;
    private final DaemonChannel daemons;
    private final DaemonBootstrap bootstrap;
    private final ShareStarter starter;
    private final @Nullable InputSender input;

    // Sets of daemons.
    private final BitSet present = new BitSet();
    private final BitSet working = new BitSet();

    private @Nullable Consumer<String> afterLastWords;
    private @Nullable SpareDaemons spares;
    private int firstLost;
    private boolean launched;

    /** Starts nothing yet. */
    public RemoteTasks(
            JobSpec spec, JobFacts facts, JobContext context, JobTree tree, Output output, JobControl control)
            throws IOException {
        super(facts, spec.cluster(), context.caller(), output);
        this.spec = spec;
        this.output = output;
        Caller caller = context.caller();
        recovery = spec.settings().recovery();
        mailbox = control.mailbox();
        termination = control.termination();
        loop = tree.service().loop();
        daemons = tree.line(firstNode() == 0 ? spec.cluster().allHosts().size() : 0, new Reports());
        bootstrap = tree.bootstrap(
                new DaemonCommands(spec.cluster(), caller, false, recovery.outlivesNodes()),
                spec.settings().ports(),
                context,
                daemons,
                control,
                this::tellOfCommand);
        bootstrap.sendOnly(SentVariables.of(spec.launch()));
        starter = new ShareStarter(spec, caller, control, daemons, bootstrap, new Daemons());
        launched = firstNode() > 0;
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
        starter.preload();
    }

    @Override
    public void start(StepPlan step, String ticket, Consumer<String> onRefused) {
        if (!launched && !openOutput(onRefused)) {
            return;
        }
        try {
            var shares = new ArrayList<ShareStarter.Share>();
            for (int node : step.ranksByNode().tailMap(firstNode()).keySet()) {
                shares.add(new ShareStarter.Share(
                        node + 1, shareOf(step, daemons.withoutSecret(ticket), node), onRefused));
            }
            if (!launched) {
                starter.broadcastPlan(shares);
                launched = true;
            }
            shares.forEach(starter::start);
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
        starter.forget(step.number());
        var members = new BitSet();
        step.ranksByNode().keySet().forEach(node -> members.set(node + 1, working.get(node + 1)));
        ask(RangeSet.of(members), new Order.Clear(step.number()), Duration.ZERO, answers -> done.run());
    }

    @Override
    public void endAttempt(Runnable afterLastWords, Runnable done) {
        starter.forgetAll();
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
        if (launched) {
            starter.awaitFirstStep();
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

    private void afterTreesNews(Runnable action) {
        loop.post(() -> mailbox.post(action));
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
            Cause loss = bootstrap.lossOf(member, reason);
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

    private final class Daemons implements ShareStarter.Job {
        @Override
        public BitSet present() {
            return present;
        }

        @Override
        public BitSet working() {
            return working;
        }

        @Override
        public boolean restarts() {
            return spares != null;
        }

        @Override
        public void avoid(int member) {
            planner().orElseThrow().avoid(member - 1);
        }

        @Override
        public void afterTreesNews(Runnable action) {
            RemoteTasks.this.afterTreesNews(action);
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
                starter.startWaitingFor(member);
            });
        }

        @Override
        public void onMemberGone(int member, String reason) {
            // Once the steps' roots have heard of it too, since they can name its ranks.
            afterTreesNews(() -> onGone(member, reason));
        }
    }
}
