package dev.wireup.cluster.bootstrap;

import static java.util.Objects.requireNonNull;

import dev.wireup.cluster.orders.DaemonChannel;
import dev.wireup.cluster.orders.DaemonEvent;
import dev.wireup.cluster.orders.Order;
import dev.wireup.cluster.start.DaemonCommands;
import dev.wireup.cluster.start.DaemonJoinInfo;
import dev.wireup.cluster.start.LaunchProcesses;
import dev.wireup.node.context.JobContext;
import dev.wireup.node.process.JobControl;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.supervisor.ending.Termination;
import dev.wireup.supervisor.hosts.Host;
import dev.wireup.supervisor.hosts.Placement;
import dev.wireup.supervisor.spec.ClusterSpec;
import dev.wireup.supervisor.threads.Mailbox;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Shape;
import dev.wireup.tree.Timers;
import dev.wireup.tree.service.RootService;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Brings a daemon up on every node. Over ssh each is started by its parent in the tree, once that is in the tree
 * itself. Main thread only.
 */
public final class DaemonBootstrap {
    /** For each starter. An sshd that several names lead to refuses more than ten logins at once. */
    private static final int STARTS_AT_ONCE = 8;

    private static final int SRUN = 0;
    private static final Duration TICK = Duration.ofMillis(100);
    private static final Duration QUIT_PATIENCE = Duration.ofSeconds(4);
    private static final Duration STRAGGLERS_PATIENCE = Duration.ofSeconds(3);
    private static final int HOSTS_NAMED = 8;

    private final ClusterSpec spec;
    private final JobContext context;
    private final DaemonChannel daemons;
    private final JobControl control;

    private final @Nullable DaemonSource source;
    private final DaemonCommands commands;
    private final @Nullable LaunchProcesses helpers;
    private final @Nullable DaemonJoinInfo joinInfo;
    private boolean standing;
    private final Map<Integer, Deque<Integer>> queuedByStarter = new HashMap<>();
    /** What daemons have passed on from the helpers that they started, or how a helper ended. */
    private final Map<Integer, String> words = new HashMap<>();

    private final BitSet started = new BitSet();
    private final BitSet attached = new BitSet();

    /** With a recruiter it starts no process. */
    DaemonBootstrap(
            ClusterSpec spec,
            JobContext context,
            RootService service,
            DaemonChannel daemons,
            JobControl control,
            @Nullable DaemonSource source)
            throws IOException {
        this.spec = spec;
        this.context = context;
        this.daemons = daemons;
        this.control = control;
        this.source = source;
        commands = new DaemonCommands(spec, context.caller());
        helpers = source == null ? new LaunchProcesses(context.caller(), control.mailbox(), control.children()) : null;
        joinInfo = source == null ? invitationTo(service) : null;
    }

    /** They will be a pool's, whose JVMs have other options. */
    public void makeDaemonsStanding() {
        standing = true;
    }

    private DaemonJoinInfo invitationTo(RootService service) throws IOException {
        InetAddress bound = service.address().getAddress();
        List<InetSocketAddress> addresses = (bound.isAnyLocalAddress() ? Interfaces.all() : List.of(bound))
                .stream()
                        .map(address ->
                                new InetSocketAddress(address, service.address().getPort()))
                        .toList();
        return new DaemonJoinInfo(service.secret(), DaemonJoinInfo.NAMED_BY_BATCH_SYSTEM, addresses, dialPatience());
    }

    /** A daemon that cannot get through must give up in time to say what it has tried. */
    private Duration dialPatience() {
        return spec.joinTimeout().dividedBy(2);
    }

    /** Returns when every daemon is in the tree, or the job has a cause to end. */
    public void run() throws InterruptedException {
        boolean manual = spec.launcher() == ClusterSpec.Launcher.MANUAL;
        // A daemon that something else has started learns only from us that the job is over, even if it has no rank.
        int expected = manual ? spec.seats().size() : spec.nodes().size();
        if (source != null) {
            started.set(1, expected + 1);
            started.stream().forEach(member -> startHere(member, why -> onHelperEnded(member, why)));
        } else if (isSrun()) {
            started.set(1, expected + 1);
            startSrun(SRUN, spec.nodes().stream().map(Placement.Node::host).toList(), this::onSrunEnded);
        } else {
            for (int member = 1; member <= spec.nodes().size(); member++) {
                queuedByStarter
                        .computeIfAbsent(starterOf(member), starter -> new ArrayDeque<>())
                        .add(member);
            }
            startFirstOf(Shape.ROOT);
        }
        if (manual) {
            awaitVolunteers(expected);
        } else if (!awaitAll(attached)) {
            int first = absent().lowest();
            String said = lastWordsOf(first);
            fail(
                    absent(),
                    "no answer within " + Timers.describe(spec.joinTimeout()) + (said.isEmpty() ? "" : "; " + said)
                            + (isSrun() || first < 0 ? "" : triedFrom(first)));
        }
    }

    private void awaitVolunteers(int expected) throws InterruptedException {
        Mailbox mailbox = control.mailbox();
        mailbox.await(
                () -> attached.cardinality() == expected
                        || control.termination().hasCause(),
                spec.joinTimeout());
        if (attached.cardinality() == expected) {
            return;
        }
        // One whose parent is absent is not to blame, and must hear that the job is over.
        var come = new AtomicReference<BitSet>();
        daemons.stopWaiting(members -> mailbox.post(() -> come.set(members.toBits())));
        mailbox.await(() -> come.get() != null && come.get().stream().allMatch(attached::get), STRAGGLERS_PATIENCE);
        var missing = (BitSet) started.clone();
        missing.andNot(attached);
        if (!missing.isEmpty()) {
            String names = namesOf(RangeSet.of(missing));
            control.termination()
                    .fail(
                            Termination.FAILURE,
                            "no daemon has joined as " + names + " within " + Timers.describe(spec.joinTimeout()));
        }
    }

    /** Waits until every daemon is in the set. Returns false if the join timeout passes with none being added. */
    public boolean awaitAll(BitSet arrived) throws InterruptedException {
        Duration idle = Duration.ZERO;
        while (idle.compareTo(spec.joinTimeout()) < 0) {
            int before = arrived.cardinality();
            BooleanSupplier over = () -> arrived.cardinality() == spec.nodes().size()
                    || control.termination().hasCause();
            control.mailbox().await(over, TICK);
            if (over.getAsBoolean()) {
                return true;
            }
            idle = arrived.cardinality() == before ? idle.plus(TICK) : Duration.ZERO;
            checkSrun();
        }
        return false;
    }

    /** Starts the daemon of a host that had no rank at first. {@code onFailed} is told why, even after it has come. */
    public void summon(int member, Consumer<String> onFailed) {
        Consumer<String> failed = why -> onFailed.accept("cannot start the daemon on " + nameOf(member) + ": " + why);
        control.mailbox()
                .after(
                        spec.joinTimeout(),
                        () -> failed.accept("no answer within " + Timers.describe(spec.joinTimeout())));
        if (isSrun()) {
            startSrun(member, List.of(hostOf(member)), failed);
        } else {
            startHere(member, failed);
        }
    }

    public void onAttached(int member) {
        attached.set(member);
        startNextOf(starterOf(member));
        startFirstOf(member);
    }

    /** Ignores any report that is not about a helper. */
    public void onReport(DaemonEvent report) {
        if (report instanceof DaemonEvent.HelperEnded ended) {
            onHelperEnded(ended.member(), ended.why());
        } else if (report instanceof DaemonEvent.HelperSaid said) {
            words.put(said.member(), said.words());
        }
    }

    /** Once a daemon is in the tree, the tree says whether it lives. */
    private void onHelperEnded(int member, String why) {
        words.put(member, why);
        if (!attached.get(member)) {
            fail(RangeSet.only(member), why + triedFrom(member));
        }
    }

    /** Of whatever started the member's daemon; maybe empty. */
    public String lastWordsOf(int member) {
        return words.getOrDefault(member, helpers == null ? "" : helpers.lastWordsOf(isSrun() ? SRUN : member));
    }

    private String triedFrom(int member) {
        return starterOf(member) == Shape.ROOT ? "" : "; it was tried from " + nameOf(starterOf(member));
    }

    /** Tells the daemons to quit, and waits for the helpers of those that leave the tree. It ends the others. */
    public void dismiss(Supplier<BitSet> present) throws InterruptedException {
        var quitting = (BitSet) present.get().clone();
        daemons.sendToAll(Order.Simple.QUIT);
        control.mailbox().await(() -> present.get().isEmpty(), QUIT_PATIENCE);
        quitting.andNot(present.get());
        if (helpers == null) {
            return;
        }
        LaunchProcesses own = helpers;
        boolean allQuit = quitting.nextClearBit(1) > spec.nodes().size();
        IntPredicate endsByItself = id -> id == SRUN ? allQuit : quitting.get(id);
        control.mailbox().await(() -> !own.isAnyRunning(endsByItself), QUIT_PATIENCE);
        helpers.endAll(id -> isSrun() || !attached.get(id));
    }

    public String namesOf(RangeSet members) {
        var names = new StringJoiner(", ");
        int count = 0;
        for (int member = members.lowest(); member >= 0 && count++ < HOSTS_NAMED; member = members.after(member)) {
            names.add(nameOf(member));
        }
        return names + (members.size() > HOSTS_NAMED ? " and " + (members.size() - HOSTS_NAMED) + " more" : "");
    }

    private int starterOf(int member) {
        // To any other starter, "localhost" would mean its own machine.
        boolean here = hostOf(member).isThisMachine(context.caller().host());
        // A daemon may die with the one that started it, and a pool's must outlive a lost neighbour.
        return source != null || standing || here || isForked(member)
                ? Shape.ROOT
                : spec.shape().parentOf(member);
    }

    private boolean isForked(int member) {
        return spec.isForked(hostOf(member), context.caller().host());
    }

    private void startFirstOf(int starter) {
        for (int count = 0; count < STARTS_AT_ONCE; count++) {
            startNextOf(starter);
        }
    }

    private void startNextOf(int starter) {
        Deque<Integer> queue = queuedByStarter.get(starter);
        if (queue == null || queue.isEmpty() || control.termination().hasCause()) {
            return;
        }
        int member = queue.remove();
        started.set(member);
        if (starter == Shape.ROOT) {
            startHere(member, why -> onHelperEnded(member, why));
        } else {
            daemons.send(
                    starter,
                    new Order.StartDaemon(
                            member,
                            nameOf(member),
                            commands.ssh(hostOf(member), daemonFor(nameOf(member))),
                            context.caller().environment()));
        }
    }

    private void startHere(int member, Consumer<String> onEnded) {
        if (source != null) {
            source.invite(
                    hostOf(member), dialPatience(), why -> control.mailbox().post(() -> onEnded.accept(why)));
            return;
        }
        List<String> daemon = daemonFor(nameOf(member));
        List<String> command = isForked(member) ? daemon : commands.ssh(hostOf(member), daemon);
        var environment = new LinkedHashMap<>(context.caller().environment());
        // Our keeper then removes the folder of a daemon on this machine, even if that one's own keeper is killed.
        environment.put("TMPDIR", context.scratch().path());
        requireNonNull(helpers)
                .start(member, command, environment, requireNonNull(joinInfo).forHost(nameOf(member)), onEnded);
    }

    private void startSrun(int id, List<Host> hosts, Consumer<String> onEnded) {
        requireNonNull(helpers)
                .start(
                        id,
                        commands.batch(hosts, daemonFor(DaemonJoinInfo.NAMED_BY_BATCH_SYSTEM)),
                        spec.batch().launchEnvironment(),
                        requireNonNull(joinInfo),
                        onEnded);
    }

    private List<String> daemonFor(String host) {
        return commands.daemon(standing, requireNonNull(joinInfo).forHost(host));
    }

    private boolean isSrun() {
        return source == null && spec.launcher() == ClusterSpec.Launcher.BATCH;
    }

    private void onSrunEnded(String why) {
        checkSrun();
        if (!absent().isEmpty()) {
            fail(absent(), why);
        }
    }

    private void checkSrun() {
        if (isSrun() && !absent().isEmpty()) {
            spec.batch()
                    .failedHostIn(requireNonNull(helpers).printedBy(SRUN))
                    .ifPresent(host -> fail(ByteStrings.readable(host), lastWordsOf(SRUN)));
        }
    }

    /** A daemon whose parent is absent cannot be in the tree either, and is not to blame. */
    private RangeSet absent() {
        var absent = new BitSet();
        started.stream().filter(member -> !attached.get(member)).forEach(member -> {
            int parent = spec.shape().parentOf(member);
            absent.set(member, parent == Shape.ROOT || attached.get(parent));
        });
        return RangeSet.of(absent);
    }

    private Host hostOf(int member) {
        return spec.seats().get(member - 1).host();
    }

    private String nameOf(int member) {
        return hostOf(member).name();
    }

    private void fail(RangeSet members, String why) {
        fail(namesOf(members), why);
    }

    private void fail(String hosts, String why) {
        control.termination().fail(Termination.FAILURE, "cannot start the daemon on " + hosts + ": " + why);
    }
}
