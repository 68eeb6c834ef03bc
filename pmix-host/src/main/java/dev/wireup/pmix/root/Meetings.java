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
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Fences, connects and disconnects that may span steps. Each ends when every node with a member has come. */
final class Meetings {
    private static final Duration RETRY = Duration.ofMillis(50);
    private static final Duration WATCH = Duration.ofSeconds(1);

    private final Family family;
    private final Timers timers;
    private final Map<List<Object>, List<Meeting>> open = new HashMap<>();

    private record Meeting(Set<Integer> awaited, List<Consumer<Memo>> replies, ByteArrayOutputStream blobs) {}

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
            meeting = new Meeting(members, new ArrayList<>(), new ByteArrayOutputStream());
            series.add(meeting);
            watch(key, meeting, memo.procs());
        }
        meeting.awaited().remove(member);
        meeting.replies().add(reply);
        meeting.blobs().writeBytes(memo.blob());
        if (meeting.awaited().isEmpty()) {
            end(
                    key,
                    meeting,
                    Memo.answer(
                            Status.SUCCESS,
                            List.of(Info.bytes("", meeting.blobs().toByteArray()))));
        }
    }

    /** A node whose members have all ended will never come. */
    private void watch(List<Object> key, Meeting meeting, List<Proc> procs) {
        timers.schedule(WATCH, () -> {
            if (!nodesOf(procs, true).containsAll(meeting.awaited())) {
                end(key, meeting, Memo.answer(Status.UNREACHABLE));
            } else if (!meeting.awaited().isEmpty()) {
                watch(key, meeting, procs);
            }
        });
    }

    private void end(List<Object> key, Meeting meeting, Memo answer) {
        requireNonNull(open.get(key)).remove(meeting);
        open.remove(key, List.of());
        meeting.replies().forEach(reply -> reply.accept(answer));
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
