package dev.wireup.cluster.bootstrap;

import static java.util.Objects.requireNonNull;

import dev.wireup.cluster.orders.DaemonEvent;
import dev.wireup.cluster.orders.Order;
import dev.wireup.supervisor.ending.Cause;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.hosts.ShortList;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.spec.SentVariables;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Shape;
import dev.wireup.tree.Timers;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Knows which of a job's daemons have joined the tree, and whom to blame for those that do not. Its clock is the
 * mailbox's, and any process is the source's. Main thread only.
 */
public final class DaemonBootstrap {
    private static final Duration POLL_INTERVAL = Duration.ofMillis(100);
    private static final Duration QUIT_PATIENCE = Duration.ofSeconds(4);

    private final ClusterSpec spec;
    private final DaemonSource source;
    private final Mailbox mailbox;
    private final Termination termination;
    private final Consumer<Order> sendToAll;
    private final Map<Integer, String> lastWords = new HashMap<>();
    private final BitSet expected = new BitSet();
    private final BitSet joined = new BitSet();
    private @Nullable AddedDaemonSource added;
    private SentVariables sent = SentVariables.ALL;

    /** Counts the news that a host has got more of its copy of Wireup, which puts the join timeout off. */
    private int copied;

    /** Starts nothing yet. */
    public DaemonBootstrap(
            ClusterSpec spec,
            DaemonSource source,
            Mailbox mailbox,
            Termination termination,
            Consumer<Order> sendToAll) {
        this.spec = spec;
        this.source = source;
        this.mailbox = mailbox;
        this.termination = termination;
        this.sendToAll = sendToAll;
    }

    /** Before any daemon starts. */
    public void sendOnly(SentVariables variables) {
        sent = variables;
    }

    public SentVariables sent() {
        return sent;
    }

    /** Returns when every daemon is in the tree, or the job has a cause to end. */
    public void run() throws InterruptedException {
        source.startAll(this);
        source.awaitAll(this);
    }

    /** Waits until every daemon is in the set. Returns false if the join timeout passes with none being added. */
    public boolean awaitAll(BitSet arrived) throws InterruptedException {
        BooleanSupplier over = () -> arrived.cardinality() == spec.nodes().size() || isEnding();
        for (Duration idle = Duration.ZERO; idle.compareTo(spec.joinTimeout()) < 0; source.poll(this)) {
            int before = arrived.cardinality() + copied;
            mailbox.await(over, POLL_INTERVAL);
            if (over.getAsBoolean()) {
                return true;
            }
            idle = arrived.cardinality() + copied == before ? idle.plus(POLL_INTERVAL) : Duration.ZERO;
        }
        return false;
    }

    /** Starts the daemon of a host that had no rank at first. {@code onFailed} is told why, even after it has come. */
    public void startLate(int member, Consumer<String> onFailed) {
        Consumer<String> failed =
                why -> onFailed.accept(cannotStart(spec.hostOf(member).name(), why));
        failAfterTimeout(failed);
        sourceOf(member).start(this, member, failed);
    }

    public void onAttached(int member) {
        joined.set(member);
        sourceOf(member).onJoined(this, member);
    }

    /** Ignores any report that is not about a daemon that another has started. */
    public void onReport(DaemonEvent report) {
        if (report instanceof DaemonEvent.LaunchProcessEnded ended) {
            onEnded(ended.member(), ended.why());
        } else if (report instanceof DaemonEvent.LaunchProcessPrinted said) {
            lastWords.put(said.member(), said.words());
        } else if (report == DaemonEvent.Simple.COPYING) {
            onCopyProgress();
        }
    }

    /** Of whatever started the member's daemon; maybe empty. */
    public String lastWordsOf(int member) {
        return lastWords.getOrDefault(member, sourceOf(member).lastWordsOf(member));
    }

    /** Tells the daemons to quit, waits for them to leave the tree, and ends whatever started them. */
    public void dismiss(Supplier<BitSet> present) throws InterruptedException {
        var quit = (BitSet) present.get().clone();
        sendToAll.accept(Order.Simple.QUIT);
        awaitQuit(() -> present.get().isEmpty());
        quit.andNot(present.get());
        if (added != null) {
            added.awaitEnds(this, quit);
        }
        source.stop(this, quit);
        if (added != null) {
            added.stop(this, quit);
        }
    }

    public String namesOf(RangeSet members) {
        return ShortList.of(members.toBits().stream()
                .mapToObj(member -> spec.hostOf(member).name())
                .toList());
    }

    /** The cause for a daemon that has left the tree too soon. */
    public Cause lossOf(int member, String reason) {
        String host = spec.hostOf(member).name();
        return Cause.lostNode(host, "lost " + host + ": " + reason);
    }

    /** Lets {@link #startLate} start the daemons of hosts that are added later. */
    void allowGrowth(AddedDaemonSource later) {
        added = later;
    }

    ClusterSpec spec() {
        return spec;
    }

    DaemonSource source() {
        return source;
    }

    Mailbox mailbox() {
        return mailbox;
    }

    boolean isEnding() {
        return termination.hasCause();
    }

    BitSet joined() {
        return joined;
    }

    /** The member's daemon has been asked for, and so can be blamed. */
    void expect(int member) {
        expected.set(member);
    }

    void onCopyProgress() {
        copied++;
    }

    void start(int member) {
        expect(member);
        source.start(this, member, why -> onEnded(member, why));
    }

    void awaitJoins() throws InterruptedException {
        if (!awaitAll(joined)) {
            int first = absent().lowest();
            String said = lastWordsOf(first);
            failAbsent(noAnswer() + (said.isEmpty() ? "" : "; " + said) + triedFrom(first));
        }
    }

    void awaitQuit(BooleanSupplier done) throws InterruptedException {
        mailbox.await(done, QUIT_PATIENCE);
    }

    /** One whose parent is absent cannot be in the tree either, and is not to blame. */
    RangeSet absent() {
        var absent = new BitSet();
        for (int member = expected.nextSetBit(0); member >= 0; member = expected.nextSetBit(member + 1)) {
            int parent = spec.shape().parentOf(member);
            absent.set(member, !joined.get(member) && (parent == Shape.ROOT || joined.get(parent)));
        }
        return RangeSet.of(absent);
    }

    void failAbsent(String why) {
        RangeSet absent = absent();
        if (!absent.isEmpty()) {
            fail(spec.hostOf(absent.lowest()).name(), cannotStart(namesOf(absent), why));
        }
    }

    /** {@code host} is the first of those that the message names. */
    void fail(String host, String message) {
        termination.fail(new Cause("error", Termination.FAILURE, message, 0, -1, host, 0));
    }

    static String cannotStart(String hosts, String why) {
        return "cannot start the daemon on " + hosts + ": " + why;
    }

    private void failAfterTimeout(Consumer<String> failed) {
        int before = copied;
        mailbox.after(spec.joinTimeout(), () -> {
            if (copied == before) {
                failed.accept(noAnswer());
            } else {
                failAfterTimeout(failed);
            }
        });
    }

    /** Once a daemon is in the tree, the tree says whether it lives. */
    private void onEnded(int member, String why) {
        lastWords.put(member, why);
        String host = spec.hostOf(member).name();
        if (!joined.get(member)) {
            fail(host, cannotStart(host, why + triedFrom(member)));
        }
    }

    private DaemonSource sourceOf(int member) {
        return spec.isAdded(member) ? requireNonNull(added) : source;
    }

    private String triedFrom(int member) {
        int starter = source.starterOf(member);
        return starter == Shape.ROOT
                ? ""
                : "; it was tried from " + spec.hostOf(starter).name();
    }

    private String noAnswer() {
        return "no answer within " + Timers.describe(spec.joinTimeout());
    }
}
