package dev.wireup.cluster.tasks;

import dev.wireup.cluster.bootstrap.DaemonBootstrap;
import dev.wireup.cluster.bootstrap.JobTree;
import dev.wireup.cluster.orders.DaemonChannel;
import dev.wireup.cluster.orders.DaemonEvent;
import dev.wireup.cluster.orders.DaemonEventCodec;
import dev.wireup.cluster.orders.Order;
import dev.wireup.node.context.Caller;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.output.Output;
import dev.wireup.node.output.OutputBatch;
import dev.wireup.node.posix.SystemError;
import dev.wireup.node.process.JobControl;
import dev.wireup.node.ranks.NodeShare;
import dev.wireup.node.ranks.Ranks;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Signal;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.spec.JobSpec;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Shape;
import dev.wireup.tree.Timers;
import dev.wireup.tree.root.TreeRoot;
import java.io.IOException;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A job's ranks behind a daemon on each node. Main thread only. */
public final class RemoteRanks implements Ranks {
    /** The credit of all daemons' pumps together, and the most that one pump gets. */
    private static final int TOTAL_WINDOW_BYTES = 32 << 20;

    private static final int MAX_WINDOW_BYTES = 512 << 10;

    private static final Duration LAST_WORDS_PATIENCE = Duration.ofSeconds(1);
    private static final Duration HELPER_PATIENCE = Duration.ofMillis(300);
    private static final Duration PROBE_PATIENCE = Duration.ofSeconds(5);
    private static final Duration HURRY_PATIENCE = Duration.ofSeconds(2);

    private final JobSpec spec;
    private final Caller caller;
    private final String ticket;
    private final Output output;
    private final Mailbox mailbox;
    private final Termination termination;
    private final DaemonChannel daemons;
    private final DaemonBootstrap bootstrap;
    private final RemoteSpawns spawns;
    private final @Nullable InputSender input;
    private final BitSet running = new BitSet();

    // Sets of daemons.
    private final BitSet present = new BitSet();
    private final BitSet joined = new BitSet();
    private final BitSet working = new BitSet();
    private final BitSet unflushed = new BitSet();
    private final BitSet unanswered = new BitSet();

    private @Nullable Consumer<String> afterLastWords;
    private int firstLost;
    private boolean launched;

    /** Starts nothing yet. */
    public RemoteRanks(JobSpec spec, JobContext context, JobTree tree, String ticket, Output output, JobControl control)
            throws IOException {
        this.spec = spec;
        this.ticket = ticket;
        this.output = output;
        caller = context.caller();
        mailbox = control.mailbox();
        termination = control.termination();
        daemons = new DaemonChannel(tree.service(), spec.cluster().seats().size(), new Reports());
        bootstrap = tree.bootstrap(spec.cluster(), context, daemons, control);
        spawns = new RemoteSpawns(daemons, bootstrap, present::get);
        input = openInput();
        caller.streams().closeStdin();
        context.cleanup().atEnd(this::stopInput);
    }

    @Override
    public void run(BooleanSupplier isSpawning) throws InterruptedException {
        bootstrap.run();
        mailbox.await(() -> !mailbox.isClockStopped() || termination.hasCause());
        if (!termination.hasCause()) {
            launch();
        }
        mailbox.await(() -> (running.isEmpty() && !isSpawning.getAsBoolean()) || termination.hasCause());
        daemons.sendToAll(Order.Simple.FINISH);
        awaitDaemons();
        mailbox.await(() -> afterLastWords == null, LAST_WORDS_PATIENCE);
        sayLastWords();
        stopInput();
        bootstrap.dismiss(() -> present);
    }

    @Override
    public int daemonsUp() {
        return present.cardinality();
    }

    @Override
    public RangeSet running() {
        return RangeSet.of(running);
    }

    @Override
    public void spawn(int node, NodeShare share, Consumer<String> onRefused) {
        spawns.start(node + 1, share.step(), onRefused, () -> {
            if (!termination.hasCause()) {
                start(node + 1, share);
            }
        });
    }

    @Override
    public void confirm(int node, int step) {
        daemons.send(node + 1, new Order.Confirm(step));
    }

    @Override
    public void clear(int node, int step, Runnable done) {
        spawns.clear(node + 1, step, done);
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
        unflushed.or(working);
        daemons.sendToAll(new Order.Flush(output.messagePump()));
        mailbox.after(LAST_WORDS_PATIENCE, this::sayLastWords);
        onFlushed(Shape.ROOT);
    }

    private @Nullable InputSender openInput() throws SystemError {
        for (int member = 1; member <= spec.cluster().nodes().size(); member++) {
            int reader = member;
            if (nodeOf(member).ranks().contains(spec.launch().stdinRank())) {
                return new InputSender(
                        caller.streams().stdin(),
                        order -> daemons.send(reader, order),
                        error -> mailbox.post(() -> termination.fail(
                                Termination.FAILURE,
                                "cannot read stdin on " + caller.host() + ": " + error.getMessage())));
            }
        }

        return null;
    }

    private void launch() throws InterruptedException {
        int nodes = spec.cluster().nodes().size();
        try {
            output.open();
            daemons.sendToAll(plan());
            working.set(1, nodes + 1);
            launched = true;
            running.set(0, spec.launch().size());
            for (int member = 1; member <= nodes; member++) {
                RangeSet ranks = nodeOf(member).ranks();
                start(member, new NodeShare(0, ticket, List.of(), ranks, output.routesOf(0, member - 1, ranks)));
            }
        } catch (IOException e) {
            termination.fail(
                    Termination.FAILURE, "cannot empty an output file on " + caller.host() + ": " + e.getMessage());
            return;
        }
        if (!bootstrap.awaitAll(joined)) {
            var late = new BitSet();
            late.set(1, nodes + 1);
            late.andNot(joined);
            String limit = Timers.describe(spec.cluster().joinTimeout());
            termination.fail(
                    Termination.FAILURE,
                    "the job was not set up on " + bootstrap.namesOf(RangeSet.of(late)) + " within " + limit);
        }
    }

    private Order plan() {
        int window = Math.min(
                MAX_WINDOW_BYTES, TOTAL_WINDOW_BYTES / spec.cluster().nodes().size());
        return new Order.Plan(spec.launch(), caller.shell(), window);
    }

    private void start(int member, NodeShare share) {
        if (!working.get(member)) {
            working.set(member);
            daemons.send(member, plan());
        }
        daemons.start(member, share);
    }

    /** A daemon may take as long as the output's reader does, but once the grace is over only while it answers. */
    private void awaitDaemons() throws InterruptedException {
        mailbox.await(() -> working.isEmpty() || termination.isGraceOver());
        BooleanSupplier over = () -> working.isEmpty() || termination.isOutputAbandoned();
        while (!over.getAsBoolean()) {
            unanswered.or(working);
            daemons.sendToAll(Order.Simple.PROBE);
            mailbox.await(over, PROBE_PATIENCE);
            if (!over.getAsBoolean()) {
                giveUpOn(unanswered);
            }
        }
        if (!working.isEmpty()) {
            daemons.sendToAll(Order.Simple.HURRY);
            mailbox.await(working::isEmpty, HURRY_PATIENCE);
            giveUpOn(working);
        }
    }

    private void giveUpOn(BitSet silent) {
        silent.and(working);
        if (!silent.isEmpty()) {
            sayLastWords();
            output.announce(
                    "gave up on " + bootstrap.namesOf(RangeSet.of(silent)) + ", where the daemon does not answer");
        }
        present.andNot(silent);
        working.andNot((BitSet) silent.clone());
    }

    private void onReport(int member, DaemonEvent report) {
        if (report instanceof DaemonEvent.Exited exited) {
            running.clear(exited.rank());
            if (exited.rank() == spec.launch().stdinRank()) {
                stopInput();
            }
        } else if (report instanceof DaemonEvent.Failed failed) {
            termination.fail(failed.cause());
        } else if (report instanceof DaemonEvent.Refused || report instanceof DaemonEvent.Cleared) {
            spawns.onReport(member, report);
        } else if (report == DaemonEvent.Simple.JOINED) {
            joined.set(member);
        } else if (report == DaemonEvent.Simple.FLUSHED) {
            onFlushed(member);
        } else if (report == DaemonEvent.Simple.ALIVE) {
            unanswered.clear(member);
        } else if (report == DaemonEvent.Simple.DONE) {
            working.clear(member);
            onFlushed(member);
        } else {
            bootstrap.onReport(report);
        }
    }

    /** If it had ranks running, the step's root has said so already. */
    private void onGone(int member, String reason) {
        if (!launched || working.get(member)) {
            String host = bootstrap.namesOf(RangeSet.only(member));
            termination.fail(
                    new Cause("lost_node", Termination.FAILURE, "lost " + host + ": " + reason, 0, -1, host, 0));
            firstLost = firstLost == 0 && afterLastWords != null ? member : firstLost;
        }
        present.clear(member);
        working.clear(member);
        // Whatever started the daemon may be about to say why it ended.
        mailbox.after(member == firstLost ? HELPER_PATIENCE : Duration.ZERO, () -> onFlushed(member));
    }

    private void onFlushed(int member) {
        unflushed.clear(member);
        if (unflushed.isEmpty()) {
            sayLastWords();
        }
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

    private Placement.Node nodeOf(int member) {
        return spec.cluster().nodes().get(member - 1);
    }

    /** On the agent's thread. The streams go straight to their own threads, and the rest to the main one. */
    private final class Reports implements TreeRoot.Listener {
        @Override
        public void onMessage(int member, byte[] payload) {
            DaemonEvent report = DaemonEventCodec.decode(payload);
            if (report instanceof DaemonEvent.Written written) {
                OutputBatch batch = written.batch();
                output.write(batch, () -> daemons.send(member, new Order.Credit(batch.pump(), batch.weight())));
            } else if (report == DaemonEvent.Simple.WANT_INPUT && input != null) {
                input.onWanted();
            } else {
                mailbox.post(() -> onReport(member, report));
            }
        }

        @Override
        public void onMemberAttached(int member) {
            mailbox.post(() -> {
                present.set(member);
                bootstrap.onAttached(member);
                spawns.onAttached(member);
            });
        }

        @Override
        public void onMemberGone(int member, String reason) {
            mailbox.post(() -> onGone(member, reason));
        }
    }
}
