package dev.wireup.launcher.cluster;

import static java.util.Objects.requireNonNull;

import dev.wireup.launcher.control.Control;
import dev.wireup.launcher.control.Ending;
import dev.wireup.launcher.control.Mailbox;
import dev.wireup.launcher.control.Ranks;
import dev.wireup.launcher.frontend.Premises;
import dev.wireup.launcher.hosts.Host;
import dev.wireup.launcher.hosts.Placement;
import dev.wireup.launcher.orders.Order;
import dev.wireup.launcher.orders.Report;
import dev.wireup.launcher.spec.ClusterSpec;
import dev.wireup.launcher.start.DaemonCommands;
import dev.wireup.launcher.start.Helpers;
import dev.wireup.launcher.start.Invitation;
import dev.wireup.protocol.ByteStrings;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Shape;
import dev.wireup.tree.Timers;
import dev.wireup.tree.site.RootSite;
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
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Brings a daemon up on every node. Over ssh each is started by its parent in the tree, once that is in the tree
 * itself. Main thread only.
 */
final class Muster {
    /** For each starter. An sshd that several names lead to refuses more than ten logins at once. */
    private static final int STARTS_AT_ONCE = 8;

    private static final int SRUN = 0;
    private static final Duration TICK = Duration.ofMillis(100);
    private static final Duration QUIT_PATIENCE = Duration.ofSeconds(4);
    private static final Duration STRAGGLERS_PATIENCE = Duration.ofSeconds(3);
    private static final int HOSTS_NAMED = 8;

    /** srun reports a task that fails, and goes on waiting for the others. */
    private static final Pattern FAILED_TASK = Pattern.compile("(?m)^srun: error: (\\S+): tasks? [\\d,-]+: ");

    private final ClusterSpec spec;
    private final Premises premises;
    private final Daemons daemons;
    private final Control control;

    private final @Nullable Recruiter recruiter;
    private final DaemonCommands commands;
    private final @Nullable Helpers helpers;
    private final @Nullable Invitation invitation;
    private boolean standing;
    private final Map<Integer, Deque<Integer>> queuedByStarter = new HashMap<>();
    /** What daemons have passed on from the helpers that they started, or how a helper ended. */
    private final Map<Integer, String> words = new HashMap<>();

    private final BitSet started = new BitSet();
    private final BitSet attached = new BitSet();

    /** With a recruiter it starts no process. */
    Muster(
            ClusterSpec spec,
            Premises premises,
            RootSite site,
            Daemons daemons,
            Control control,
            @Nullable Recruiter recruiter)
            throws IOException {
        this.spec = spec;
        this.premises = premises;
        this.daemons = daemons;
        this.control = control;
        this.recruiter = recruiter;
        commands = new DaemonCommands(spec, premises.caller());
        helpers = recruiter == null ? new Helpers(premises.caller(), control.mailbox(), control.offspring()) : null;
        invitation = recruiter == null ? invitationTo(site) : null;
    }

    /** They will be a pool's, whose JVMs have other options. */
    void makeDaemonsStanding() {
        standing = true;
    }

    private Invitation invitationTo(RootSite site) throws IOException {
        InetAddress bound = site.address().getAddress();
        List<InetSocketAddress> addresses = (bound.isAnyLocalAddress() ? Interfaces.all() : List.of(bound))
                .stream()
                        .map(address ->
                                new InetSocketAddress(address, site.address().getPort()))
                        .toList();
        return new Invitation(site.secret(), Invitation.NAMED_BY_SLURM, addresses, dialPatience());
    }

    /** A daemon that cannot get through must give up in time to say what it has tried. */
    private Duration dialPatience() {
        return spec.joinTimeout().dividedBy(2);
    }

    /** Returns when every daemon is in the tree, or the job has a cause to end. */
    void run() throws InterruptedException {
        boolean manual = spec.launcher() == ClusterSpec.Launcher.MANUAL;
        // A daemon that something else has started learns only from us that the job is over, even if it has no rank.
        int expected = manual ? spec.seats().size() : spec.nodes().size();
        if (recruiter != null) {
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
                () -> attached.cardinality() == expected || control.ending().hasCause(), spec.joinTimeout());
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
            control.ending()
                    .fail(
                            Ending.FAILURE,
                            "no daemon has joined as " + names + " within " + Timers.describe(spec.joinTimeout()));
        }
    }

    /** Waits until every daemon is in the set. Returns false if the join timeout passes with none being added. */
    boolean awaitAll(BitSet arrived) throws InterruptedException {
        Duration idle = Duration.ZERO;
        while (idle.compareTo(spec.joinTimeout()) < 0) {
            int before = arrived.cardinality();
            BooleanSupplier over = () -> arrived.cardinality() == spec.nodes().size()
                    || control.ending().hasCause();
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
    void summon(int member, Consumer<String> onFailed) {
        Consumer<String> failed = why -> onFailed.accept(Ranks.NO_DAEMON + nameOf(member) + ": " + why);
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

    void onAttached(int member) {
        attached.set(member);
        startNextOf(starterOf(member));
        startFirstOf(member);
    }

    /** Ignores any report that is not about a helper. */
    void onReport(Report report) {
        if (report instanceof Report.HelperEnded ended) {
            onHelperEnded(ended.member(), ended.why());
        } else if (report instanceof Report.HelperSaid said) {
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
    String lastWordsOf(int member) {
        return words.getOrDefault(member, helpers == null ? "" : helpers.lastWordsOf(isSrun() ? SRUN : member));
    }

    private String triedFrom(int member) {
        return starterOf(member) == Shape.ROOT ? "" : "; it was tried from " + nameOf(starterOf(member));
    }

    /** Tells the daemons to quit, and waits for the helpers of those that leave the tree. It ends the others. */
    void dismiss(Supplier<BitSet> present) throws InterruptedException {
        var quitting = (BitSet) present.get().clone();
        daemons.sendToAll(Order.Simple.QUIT);
        control.mailbox().await(() -> present.get().isEmpty(), QUIT_PATIENCE);
        quitting.andNot(present.get());
        if (helpers == null) {
            return;
        }
        Helpers own = helpers;
        boolean allQuit = quitting.nextClearBit(1) > spec.nodes().size();
        IntPredicate endsByItself = id -> id == SRUN ? allQuit : quitting.get(id);
        control.mailbox().await(() -> !own.isAnyRunning(endsByItself), QUIT_PATIENCE);
        helpers.endAll(id -> isSrun() || !attached.get(id));
    }

    String namesOf(RangeSet members) {
        var names = new StringJoiner(", ");
        int count = 0;
        for (int member = members.lowest(); member >= 0 && count++ < HOSTS_NAMED; member = members.after(member)) {
            names.add(nameOf(member));
        }
        return names + (members.size() > HOSTS_NAMED ? " and " + (members.size() - HOSTS_NAMED) + " more" : "");
    }

    private int starterOf(int member) {
        // To any other starter, "localhost" would mean its own machine.
        boolean here = hostOf(member).isThisMachine(premises.caller().host());
        // A daemon may die with the one that started it, and a pool's must outlive a lost neighbour.
        return recruiter != null || standing || here || isForked(member)
                ? Shape.ROOT
                : spec.shape().parentOf(member);
    }

    private boolean isForked(int member) {
        return spec.isForked(hostOf(member), premises.caller().host());
    }

    private void startFirstOf(int starter) {
        for (int count = 0; count < STARTS_AT_ONCE; count++) {
            startNextOf(starter);
        }
    }

    private void startNextOf(int starter) {
        Deque<Integer> queue = queuedByStarter.get(starter);
        if (queue == null || queue.isEmpty() || control.ending().hasCause()) {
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
                            premises.caller().environment()));
        }
    }

    private void startHere(int member, Consumer<String> onEnded) {
        if (recruiter != null) {
            recruiter.invite(
                    hostOf(member), dialPatience(), why -> control.mailbox().post(() -> onEnded.accept(why)));
            return;
        }
        List<String> daemon = daemonFor(nameOf(member));
        List<String> command = isForked(member) ? daemon : commands.ssh(hostOf(member), daemon);
        var environment = new LinkedHashMap<>(premises.caller().environment());
        // Our keeper then removes the folder of a daemon on this machine, even if that one's own keeper is killed.
        environment.put("TMPDIR", premises.scratch().path());
        requireNonNull(helpers)
                .start(member, command, environment, requireNonNull(invitation).forHost(nameOf(member)), onEnded);
    }

    private void startSrun(int id, List<Host> hosts, Consumer<String> onEnded) {
        requireNonNull(helpers)
                .start(
                        id,
                        commands.srun(hosts, daemonFor(Invitation.NAMED_BY_SLURM)),
                        commands.srunEnvironment(),
                        requireNonNull(invitation),
                        onEnded);
    }

    private List<String> daemonFor(String host) {
        return commands.daemon(standing, requireNonNull(invitation).forHost(host));
    }

    private boolean isSrun() {
        return recruiter == null && spec.launcher() == ClusterSpec.Launcher.SLURM;
    }

    private void onSrunEnded(String why) {
        checkSrun();
        if (!absent().isEmpty()) {
            fail(absent(), why);
        }
    }

    private void checkSrun() {
        Matcher failed = FAILED_TASK.matcher(isSrun() ? requireNonNull(helpers).printedBy(SRUN) : "");
        if (failed.find() && !absent().isEmpty()) {
            fail(ByteStrings.readable(failed.group(1)), lastWordsOf(SRUN));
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
        control.ending().fail(Ending.FAILURE, Ranks.NO_DAEMON + hosts + ": " + why);
    }
}
