package dev.wireup.pmix.root;

import static java.util.Objects.requireNonNull;

import dev.wireup.agent.root.Family;
import dev.wireup.agent.step.Layout;
import dev.wireup.pmix.memo.Info;
import dev.wireup.pmix.memo.Memo;
import dev.wireup.pmix.memo.Proc;
import dev.wireup.pmix.memo.Status;
import dev.wireup.tree.Timers;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Fences, connects and disconnects that may span steps. Each ends when every node with a member has come. */
final class Meetings {
    private static final Duration RETRY = Duration.ofMillis(50);
    private static final Duration WATCH = Duration.ofSeconds(1);

    /** libpmix times a connect itself too, and if its timer is first, our answer corrupts its memory. */
    private static final Duration HEAD_START = Duration.ofMillis(300);

    private final Family family;
    private final Timers timers;
    private final Map<List<Object>, List<Meeting>> open = new HashMap<>();

    private record Arrival(byte[] blob, Consumer<Memo> reply, Timers.Timer timeout) {}

    /** The arrivals are by member of the tree. */
    private record Meeting(Set<Integer> awaited, Map<Integer, Arrival> arrivals) {}

    Meetings(Family family, Timers timers) {
        this.family = family;
        this.timers = timers;
    }

    void later(Runnable action) {
        timers.schedule(RETRY, action);
    }

    void arrive(int member, Memo memo, Consumer<Memo> reply) {
        Set<Integer> members = nodesOf(memo.procs(), false);
        if (!members.contains(member)) {
            reply.accept(Memo.answer(Status.NOT_FOUND));
            return;
        }
        List<Object> key = List.of(memo.kind(), Set.copyOf(memo.procs()));
        List<Meeting> series = open.computeIfAbsent(key, unused -> new ArrayList<>());
        Meeting meeting = series.stream()
                .filter(each -> each.awaited().contains(member))
                .findFirst()
                .orElse(null);
        if (meeting == null) {
            meeting = new Meeting(members, new LinkedHashMap<>());
            series.add(meeting);
            watch(key, meeting, memo.procs());
        }
        meeting.awaited().remove(member);
        Meeting entered = meeting;
        Timers.Timer timeout =
                memo.status() > 0 ? timers.schedule(patienceOf(memo), () -> withdraw(key, entered, member)) : () -> {};
        meeting.arrivals().put(member, new Arrival(memo.blob(), reply, timeout));
        if (meeting.awaited().isEmpty()) {
            var blobs = new ByteArrayOutputStream();
            meeting.arrivals().values().forEach(arrival -> blobs.writeBytes(arrival.blob()));
            end(key, meeting, Memo.answer(Status.SUCCESS, List.of(Info.bytes("", blobs.toByteArray()))));
        }
    }

    private static Duration patienceOf(Memo memo) {
        return Duration.ofSeconds(memo.status()).minus(memo.kind() == Memo.Kind.FENCE ? Duration.ZERO : HEAD_START);
    }

    /** At the client's own timeout. The meeting waits for that node again, so that a retry finds the others in it. */
    private void withdraw(List<Object> key, Meeting meeting, int member) {
        meeting.awaited().add(member);
        requireNonNull(meeting.arrivals().remove(member)).reply().accept(Memo.answer(Status.TIMEOUT));
        if (meeting.arrivals().isEmpty()) {
            end(key, meeting, Memo.answer(Status.TIMEOUT));
        }
    }

    /** A node whose members have all ended will never come. */
    private void watch(List<Object> key, Meeting meeting, List<Proc> procs) {
        timers.schedule(WATCH, () -> {
            if (meeting.arrivals().isEmpty()) {
                return;
            } else if (nodesOf(procs, true).containsAll(meeting.awaited())) {
                watch(key, meeting, procs);
            } else {
                end(key, meeting, Memo.answer(Status.UNREACHABLE));
            }
        });
    }

    private void end(List<Object> key, Meeting meeting, Memo answer) {
        requireNonNull(open.get(key)).remove(meeting);
        open.remove(key, List.of());
        for (Arrival arrival : meeting.arrivals().values()) {
            arrival.timeout().cancel();
            arrival.reply().accept(answer);
        }
        meeting.arrivals().clear();
    }

    private Set<Integer> nodesOf(List<Proc> procs, boolean onlyRunning) {
        var members = new HashSet<Integer>();
        for (Proc proc : procs) {
            for (Layout.Node node :
                    family.layoutOf(proc.namespace()).map(Layout::nodes).orElse(List.of())) {
                if ((proc.rank() < 0 || node.ranks().contains(proc.rank()))
                        && (!onlyRunning || family.isRunning(proc.namespace(), node.member()))) {
                    members.add(node.member());
                }
            }
        }
        return members;
    }
}
