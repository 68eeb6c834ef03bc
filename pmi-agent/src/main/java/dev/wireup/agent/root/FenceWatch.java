package dev.wireup.agent.root;

import static java.util.Objects.requireNonNull;

import dev.wireup.agent.step.Collective;
import dev.wireup.agent.step.Failure;
import dev.wireup.agent.step.Layout;
import dev.wireup.agent.step.Message;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Timers;
import dev.wireup.tree.root.RootGathers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Fails a step whose fence has waited too long. The root knows which nodes have not contributed, and asks those which
 * of their ranks are missing.
 */
final class FenceWatch {
    private static final int TIMED_OUT_STATUS = 124;

    /** Time for the nodes behind a frozen one to reach the root by themselves. */
    private static final Duration ANSWER_PATIENCE = Duration.ofSeconds(6);

    private static final int HOSTS_NAMED = 8;

    private final Duration timeout;
    private final Timers timers;
    private final Roster roster;
    private final RootGathers gathers;
    private final BiConsumer<RangeSet, Message> send;
    private final Consumer<Failure> fail;
    private final Map<GatherId, Timers.Timer> deadlines = new HashMap<>();

    /** For each round that is overdue, what the nodes have answered so far. */
    private final Map<GatherId, Map<Integer, RangeSet>> absentees = new HashMap<>();

    FenceWatch(
            Duration timeout,
            Timers timers,
            Roster roster,
            RootGathers gathers,
            BiConsumer<RangeSet, Message> send,
            Consumer<Failure> fail) {
        this.timeout = timeout;
        this.timers = timers;
        this.roster = roster;
        this.gathers = gathers;
        this.send = send;
        this.fail = fail;
    }

    void onOpened(GatherId round) {
        if (!timeout.isZero()) {
            deadlines.put(round, timers.schedule(timeout, () -> callRoll(round)));
        }
    }

    void onClosed(GatherId round) {
        Timers.Timer deadline = deadlines.remove(round);
        if (deadline != null) {
            deadline.cancel();
        }
        absentees.remove(round);
    }

    void onAbsent(int member, Message.Absent absent) {
        Map<Integer, RangeSet> answers = absentees.get(absent.round());
        if (answers != null) {
            answers.put(member, absent.ranks());
            if (answers.size() >= gathers.awaitedIn(absent.round()).size()) {
                judge(absent.round(), false);
            }
        }
    }

    private void callRoll(GatherId round) {
        absentees.put(round, new HashMap<>());
        send.accept(gathers.awaitedIn(round), new Message.RollCall(round));
        deadlines.put(round, timers.schedule(ANSWER_PATIENCE, () -> judge(round, true)));
    }

    private void judge(GatherId round, boolean outOfPatience) {
        Map<Integer, RangeSet> answers = requireNonNull(absentees.get(round));
        Collective collective = Collective.parse(round.name());
        RangeSet awaited = gathers.awaitedIn(round);
        var missing = new ArrayList<Layout.Node>();
        var places = new ArrayList<String>();
        for (int member = awaited.lowest(); member >= 0; member = awaited.after(member)) {
            Layout.Node node = roster.node(member).orElseThrow();
            RangeSet ranks = answers.get(member);
            if (ranks == null && !outOfPatience) {
                return;
            }
            String remark = ranks == null ? " (which does not answer)" : "";
            ranks = ranks == null ? node.ranks().within(collective.members()) : ranks;
            if (!ranks.isEmpty()) {
                missing.add(new Layout.Node(member, node.host(), ranks));
                places.add(ranks.describe("rank") + " on " + node.host() + remark);
            }
        }
        onClosed(round);
        if (missing.isEmpty()) {
            // The last ranks came just in time, and their parts are on the way.
            onOpened(round);
        } else {
            fail.accept(failure(collective, missing, places));
        }
    }

    private Failure failure(Collective collective, List<Layout.Node> missing, List<String> places) {
        int unnamed = Math.max(0, places.size() - HOSTS_NAMED);
        String message = "timed out after " + Timers.describe(timeout) + " " + collective.place() + ", waiting for "
                + String.join("; ", places.subList(0, places.size() - unnamed))
                + (unnamed == 0 ? "" : "; and ranks on " + unnamed + " more of the hosts");
        Layout.Node first = missing.get(0);
        boolean oneHost = missing.size() == 1;
        int rank = oneHost && first.ranks().size() == 1 ? first.ranks().lowest() : Failure.NO_RANK;
        return new Failure(rank, oneHost ? first.host() : "", TIMED_OUT_STATUS, message, "fence_timeout");
    }
}
