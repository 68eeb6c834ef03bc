package dev.wireup.launcher.cluster;

import dev.wireup.launcher.cli.ClusterSpec;
import dev.wireup.launcher.control.Control;
import dev.wireup.launcher.control.Ending;
import dev.wireup.launcher.control.Ranks;
import dev.wireup.launcher.frontend.FrontEnd;
import dev.wireup.launcher.hosts.Host;
import dev.wireup.launcher.hosts.Placement;
import dev.wireup.launcher.orders.Order;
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
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Brings a daemon up on every node. Over ssh each is started by its parent in the tree, once that is in the tree
 * itself. Main thread only.
 */
final class Muster {
    /** For each starter. An sshd that several names lead to refuses more than ten logins at once. */
    private static final int STARTS_AT_ONCE = 8;

    private static final int SRUN = 0;
    private static final Duration TICK = Duration.ofMillis(100);
    private static final int HOSTS_NAMED = 8;

    /** srun reports a task that fails, and goes on waiting for the others. */
    private static final Pattern FAILED_TASK = Pattern.compile("(?m)^srun: error: (\\S+): tasks? [\\d,-]+: ");

    private final ClusterSpec spec;
    private final FrontEnd frontEnd;
    private final Daemons daemons;
    private final Control control;
    private final Helpers helpers;
    private final Invitation invitation;
    private final DaemonCommands commands;
    private final Map<Integer, Deque<Integer>> queuedByStarter = new HashMap<>();
    /** What daemons have passed on from the helpers that they started, or how a helper ended. */
    private final Map<Integer, String> words = new HashMap<>();

    private final BitSet started = new BitSet();
    private final BitSet attached = new BitSet();

    Muster(ClusterSpec spec, FrontEnd frontEnd, RootSite site, Daemons daemons, Control control) throws IOException {
        this.spec = spec;
        this.frontEnd = frontEnd;
        this.daemons = daemons;
        this.control = control;
        helpers = new Helpers(frontEnd.caller(), control.mailbox(), control.offspring());
        commands = new DaemonCommands(spec, frontEnd.caller());
        InetAddress bound = site.address().getAddress();
        List<InetSocketAddress> addresses = (bound.isAnyLocalAddress() ? Interfaces.all() : List.of(bound))
                .stream()
                        .map(address ->
                                new InetSocketAddress(address, site.address().getPort()))
                        .toList();
        // A daemon that cannot get through must give up in time to say what it has tried.
        Duration patience = spec.joinTimeout().dividedBy(2);
        invitation = new Invitation(site.secret(), Invitation.NAMED_BY_SLURM, addresses, patience);
    }

    /** Returns when every daemon is in the tree, or the job has a cause to end. */
    void run() throws InterruptedException {
        if (spec.launcher() == ClusterSpec.Launcher.SLURM) {
            started.set(1, spec.nodes().size() + 1);
            helpers.start(
                    SRUN,
                    commands.srun(
                            spec.nodes().stream().map(Placement.Node::host).toList()),
                    commands.srunEnvironment(),
                    invitation,
                    this::onSrunEnded);
        } else {
            for (int member = 1; member <= spec.nodes().size(); member++) {
                queuedByStarter
                        .computeIfAbsent(starterOf(member), starter -> new ArrayDeque<>())
                        .add(member);
            }
            startFirstOf(Shape.ROOT);
        }
        if (!awaitAll(attached)) {
            int first = absent().lowest();
            String said = lastWordsOf(first);
            fail(
                    absent(),
                    "no answer within " + Timers.describe(spec.joinTimeout()) + (said.isEmpty() ? "" : "; " + said)
                            + (isSrun() || first < 0 ? "" : triedFrom(first)));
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
            helpers.start(
                    member, commands.srun(List.of(hostOf(member))), commands.srunEnvironment(), invitation, failed);
        } else {
            startHere(member, failed);
        }
    }

    void onAttached(int member) {
        attached.set(member);
        startNextOf(starterOf(member));
        startFirstOf(member);
    }

    /** Once a daemon is in the tree, the tree says whether it lives. */
    void onHelperEnded(int member, String why) {
        onHelperSaid(member, why);
        if (!attached.get(member)) {
            fail(RangeSet.of(List.of(member)), why + triedFrom(member));
        }
    }

    void onHelperSaid(int member, String said) {
        words.put(member, said);
    }

    /** Of whatever started the member's daemon; maybe empty. */
    String lastWordsOf(int member) {
        return words.getOrDefault(member, helpers.lastWordsOf(isSrun() ? SRUN : member));
    }

    private String triedFrom(int member) {
        return starterOf(member) == Shape.ROOT ? "" : "; it was tried from " + nameOf(starterOf(member));
    }

    /** Waits for the helpers of the daemons that are expected to quit by themselves, and ends the others. */
    void dismiss(BitSet quitting, Duration patience) throws InterruptedException {
        boolean allQuit = quitting.nextClearBit(1) > spec.nodes().size();
        IntPredicate endsByItself = id -> id == SRUN ? allQuit : quitting.get(id);
        control.mailbox().await(() -> !helpers.isAnyRunning(endsByItself), patience);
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
        boolean here = hostOf(member).isThisMachine(frontEnd.caller().host());
        return here || isForked(member) ? Shape.ROOT : spec.shape().parentOf(member);
    }

    private boolean isForked(int member) {
        return spec.isForked(hostOf(member), frontEnd.caller().host());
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
                            commands.ssh(hostOf(member)),
                            frontEnd.caller().environment()));
        }
    }

    private void startHere(int member, Consumer<String> onEnded) {
        List<String> command = isForked(member) ? commands.daemon() : commands.ssh(hostOf(member));
        var environment = new LinkedHashMap<>(frontEnd.caller().environment());
        // Our keeper then removes the folder of a daemon on this machine, even if that one's own keeper is killed.
        environment.put("TMPDIR", frontEnd.scratch().path());
        helpers.start(member, command, environment, invitation.forHost(nameOf(member)), onEnded);
    }

    private boolean isSrun() {
        return spec.launcher() == ClusterSpec.Launcher.SLURM;
    }

    private void onSrunEnded(String why) {
        checkSrun();
        if (!absent().isEmpty()) {
            fail(absent(), why);
        }
    }

    private void checkSrun() {
        Matcher failed = FAILED_TASK.matcher(isSrun() ? helpers.printedBy(SRUN) : "");
        if (failed.find() && !absent().isEmpty()) {
            fail(ByteStrings.readable(failed.group(1)), helpers.lastWordsOf(SRUN));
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
