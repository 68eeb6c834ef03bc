package dev.wireup.launcher.cluster;

import dev.wireup.launcher.control.Cause;
import dev.wireup.launcher.control.Control;
import dev.wireup.launcher.control.Ending;
import dev.wireup.launcher.control.Launch;
import dev.wireup.launcher.control.Mailbox;
import dev.wireup.launcher.control.Ranks;
import dev.wireup.launcher.frontend.Caller;
import dev.wireup.launcher.frontend.Premises;
import dev.wireup.launcher.hosts.Placement;
import dev.wireup.launcher.input.UsageException;
import dev.wireup.launcher.orders.Order;
import dev.wireup.launcher.orders.Report;
import dev.wireup.launcher.orders.ReportCodec;
import dev.wireup.launcher.output.Output;
import dev.wireup.launcher.output.Parcel;
import dev.wireup.launcher.posix.SystemError;
import dev.wireup.launcher.process.Signal;
import dev.wireup.launcher.spec.ClusterSpec;
import dev.wireup.launcher.spec.JobSpec;
import dev.wireup.launcher.spec.SharedSecret;
import dev.wireup.launcher.spec.Work;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Shape;
import dev.wireup.tree.Timers;
import dev.wireup.tree.link.Entropy;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.root.TreeSettings;
import dev.wireup.tree.site.RootSite;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A job's ranks behind a daemon on each node. Main thread only. */
public final class Cluster implements Ranks {
    /** The credit of all daemons' pumps together, and the most that one pump gets. */
    private static final int TOTAL_WINDOW_BYTES = 32 << 20;

    private static final int MAX_WINDOW_BYTES = 512 << 10;
    private static final int SECRET_BYTES = 32;
    private static final Duration LAST_WORDS_PATIENCE = Duration.ofSeconds(1);
    private static final Duration HELPER_PATIENCE = Duration.ofMillis(300);
    private static final Duration PROBE_PATIENCE = Duration.ofSeconds(5);
    private static final Duration HURRY_PATIENCE = Duration.ofSeconds(2);

    private final JobSpec spec;
    private final Caller caller;
    private final String ticket;
    private final Output output;
    private final Mailbox mailbox;
    private final Ending ending;
    private final Daemons daemons;
    private final Muster muster;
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

    /** The root of a job's tree, and who gets it its daemons if we start none. */
    public record Tree(RootSite site, @Nullable Recruiter recruiter) {}

    /** Starts nothing yet. */
    public Cluster(JobSpec spec, Premises premises, Tree tree, String ticket, Output output, Control control)
            throws IOException {
        this.spec = spec;
        this.ticket = ticket;
        this.output = output;
        caller = premises.caller();
        mailbox = control.mailbox();
        ending = control.ending();
        daemons = new Daemons(tree.site(), spec.cluster().seats().size(), new Reports());
        muster = new Muster(spec.cluster(), premises, tree.site(), daemons, control, tree.recruiter());
        spawns = new RemoteSpawns(daemons, muster, present::get);
        input = openInput();
        caller.streams().closeStdin();
        premises.belongings().atEnd(this::stopInput);
    }

    /** The recruiter is a pool's. */
    public static Tree plant(JobSpec spec, Caller caller, @Nullable Recruiter pools)
            throws IOException, UsageException, InterruptedException {
        for (Work.Program program : spec.work().programs()) {
            for (int descriptor : caller.descriptorsNamedIn(program.arguments())) {
                throw new UsageException("/dev/fd/" + descriptor + " cannot reach another host; use a file or stdin");
            }
        }
        ClusterSpec cluster = spec.cluster();
        Recruiter recruiter = cluster.listen().isPresent()
                ? new OpenDoor(cluster.listen().get(), cluster.secret().orElseThrow(), cluster.joinTimeout())
                : pools;
        return new Tree(
                recruiter == null ? startSite(cluster, caller.host()) : recruiter.startSite(settingsOf(cluster)),
                recruiter);
    }

    /** For daemons that we start. A secret from a file is only the start of the tree's, which is new each time. */
    static RootSite startSite(ClusterSpec cluster, String ownName) throws IOException, UsageException {
        String secret = cluster.secret().map(SharedSecret::key).orElse("") + Entropy.hex(SECRET_BYTES);
        return RootSite.start(new InetSocketAddress(addressFor(cluster, ownName), 0), secret, settingsOf(cluster));
    }

    /** Where the daemons can reach the root, and no more widely. */
    private static InetAddress addressFor(ClusterSpec cluster, String ownName) throws IOException, UsageException {
        if (!cluster.networkInterface().isEmpty()) {
            return Interfaces.named(cluster.networkInterface());
        }
        boolean allHere = cluster.seats().stream().allMatch(seat -> cluster.isForked(seat.host(), ownName));
        return allHere ? InetAddress.getLoopbackAddress() : new InetSocketAddress(0).getAddress();
    }

    private static TreeSettings settingsOf(ClusterSpec cluster) {
        List<String> names =
                cluster.seats().stream().map(seat -> seat.host().name()).toList();
        return new TreeSettings(
                cluster.shape(), cluster.nodeTimeout(), names, cluster.nodes().size());
    }

    @Override
    public void run(BooleanSupplier isSpawning) throws InterruptedException {
        muster.run();
        mailbox.await(() -> !mailbox.isClockStopped() || ending.hasCause());
        if (!ending.hasCause()) {
            launch();
        }
        mailbox.await(() -> (running.isEmpty() && !isSpawning.getAsBoolean()) || ending.hasCause());
        daemons.sendToAll(Order.Simple.FINISH);
        awaitDaemons();
        mailbox.await(() -> afterLastWords == null, LAST_WORDS_PATIENCE);
        sayLastWords();
        stopInput();
        muster.dismiss(() -> present);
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
    public void spawn(int node, Launch launch, Consumer<String> onRefused) {
        spawns.start(node + 1, launch.step(), onRefused, () -> {
            if (!ending.hasCause()) {
                start(node + 1, launch);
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
            if (nodeOf(member).ranks().contains(spec.work().stdinRank())) {
                return new InputSender(
                        caller.streams().stdin(),
                        order -> daemons.send(reader, order),
                        error -> mailbox.post(() -> ending.fail(
                                Ending.FAILURE, "cannot read stdin on " + caller.host() + ": " + error.getMessage())));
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
            running.set(0, spec.work().size());
            for (int member = 1; member <= nodes; member++) {
                RangeSet ranks = nodeOf(member).ranks();
                start(member, new Launch(0, ticket, List.of(), ranks, output.tapsOf(0, member - 1, ranks)));
            }
        } catch (IOException e) {
            ending.fail(Ending.FAILURE, "cannot empty an output file on " + caller.host() + ": " + e.getMessage());
            return;
        }
        if (!muster.awaitAll(joined)) {
            var late = new BitSet();
            late.set(1, nodes + 1);
            late.andNot(joined);
            String limit = Timers.describe(spec.cluster().joinTimeout());
            ending.fail(
                    Ending.FAILURE,
                    "the job was not set up on " + muster.namesOf(RangeSet.of(late)) + " within " + limit);
        }
    }

    private Order plan() {
        int window = Math.min(
                MAX_WINDOW_BYTES, TOTAL_WINDOW_BYTES / spec.cluster().nodes().size());
        return new Order.Plan(spec.work(), caller.surroundings(), window);
    }

    private void start(int member, Launch launch) {
        if (!working.get(member)) {
            working.set(member);
            daemons.send(member, plan());
        }
        daemons.start(member, launch);
    }

    /** A daemon may take as long as the output's reader does, but once the grace is over only while it answers. */
    private void awaitDaemons() throws InterruptedException {
        mailbox.await(() -> working.isEmpty() || ending.isGraceOver());
        BooleanSupplier over = () -> working.isEmpty() || ending.isOutputAbandoned();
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
            output.announce("gave up on " + muster.namesOf(RangeSet.of(silent)) + ", where the daemon does not answer");
        }
        present.andNot(silent);
        working.andNot((BitSet) silent.clone());
    }

    private void onReport(int member, Report report) {
        if (report instanceof Report.Exited exited) {
            running.clear(exited.rank());
            if (exited.rank() == spec.work().stdinRank()) {
                stopInput();
            }
        } else if (report instanceof Report.Failed failed) {
            ending.fail(failed.cause());
        } else if (report instanceof Report.Refused || report instanceof Report.Cleared) {
            spawns.onReport(member, report);
        } else if (report == Report.Simple.JOINED) {
            joined.set(member);
        } else if (report == Report.Simple.FLUSHED) {
            onFlushed(member);
        } else if (report == Report.Simple.ALIVE) {
            unanswered.clear(member);
        } else if (report == Report.Simple.DONE) {
            working.clear(member);
            onFlushed(member);
        } else {
            muster.onReport(report);
        }
    }

    /** If it had ranks running, the step's root has said so already. */
    private void onGone(int member, String reason) {
        if (!launched || working.get(member)) {
            String host = muster.namesOf(RangeSet.only(member));
            ending.fail(new Cause("lost_node", Ending.FAILURE, "lost " + host + ": " + reason, 0, -1, host, 0));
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
            action.accept(firstLost == 0 ? "" : muster.lastWordsOf(firstLost));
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
            Report report = ReportCodec.decode(payload);
            if (report instanceof Report.Written written) {
                Parcel parcel = written.parcel();
                output.write(parcel, () -> daemons.send(member, new Order.Credit(parcel.pump(), parcel.weight())));
            } else if (report == Report.Simple.WANT_INPUT && input != null) {
                input.onWanted();
            } else {
                mailbox.post(() -> onReport(member, report));
            }
        }

        @Override
        public void onMemberAttached(int member) {
            mailbox.post(() -> {
                present.set(member);
                muster.onAttached(member);
                spawns.onAttached(member);
            });
        }

        @Override
        public void onMemberGone(int member, String reason) {
            mailbox.post(() -> onGone(member, reason));
        }
    }
}
