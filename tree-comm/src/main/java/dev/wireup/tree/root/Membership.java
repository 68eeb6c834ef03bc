package dev.wireup.tree.root;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.tree.Frame;
import dev.wireup.tree.Lane;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Shape;
import dev.wireup.tree.Timers;
import dev.wireup.tree.route.Children;
import dev.wireup.tree.route.Peer;
import dev.wireup.tree.route.ReliableLane;
import dev.wireup.tree.route.TopologyChange;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Numbers the members, names their parents, and takes in those whose parent has gone. */
final class Membership {
    private static final Frame RESUME = new Frame.Resume();

    /** Beyond the timeout, for an orphan to connect in. */
    private static final Duration ORPHAN_MARGIN = Duration.ofSeconds(2);

    private final TreeSettings settings;
    private final Shape shape;
    private final Timers timers;
    private final Children children;
    private final TreeRoot root;
    private final Map<String, Integer> expected = new HashMap<>();
    private final Map<Integer, Member> members = new HashMap<>();
    private int punctual;
    private int highest;

    Membership(TreeSettings settings, Timers timers, Children children, TreeRoot root) {
        this.settings = settings;
        this.timers = timers;
        this.children = children;
        this.root = root;
        shape = settings.shape();
        punctual = settings.punctual();
        for (String name : settings.names()) {
            expected.put(name.toLowerCase(Locale.ROOT), expected.size() + 1);
        }
    }

    /** A member that the settings did not name. Its number is above all of theirs. */
    void expect(int id, String name) {
        expected.put(name.toLowerCase(Locale.ROOT), id);
    }

    /** Null if the member has not come, or has gone. */
    @Nullable
    Member living(int id) {
        Member member = members.get(id);
        return member == null || member.state == Member.State.GONE ? null : member;
    }

    String nameOf(int id) {
        Member member = members.get(id);
        return member == null ? "node " + id : member.name;
    }

    /** Returns null if the node is refused. */
    @Nullable
    Member register(Peer peer, String name) {
        int id =
                expected.isEmpty() ? highest + 1 : expected.getOrDefault(name.toLowerCase(Locale.ROOT), RangeSet.LIMIT);
        if (id >= RangeSet.LIMIT) {
            peer.send(new Frame.Refusal("it is not waiting for a node named " + name));
            return null;
        } else if (members.containsKey(id)) {
            peer.send(new Frame.Refusal("it has had a node named " + name + " already"));
            return null;
        }
        var member = new Member(id, name, peer, timers);
        members.put(id, member);
        highest = Math.max(highest, id);
        peer.send(new Frame.Welcome(id, shape, settings.timeout(), settings.ports()));
        place(member);
        return member;
    }

    /** Those who wait for a parent become the root's own children. Returns all who have come and not gone. */
    RangeSet stopWaiting() {
        punctual = 0;
        var living = new ArrayList<Integer>();
        for (Member member : List.copyOf(members.values())) {
            place(member);
            if (member.state != Member.State.GONE) {
                living.add(member.id);
            }
        }
        return RangeSet.of(living);
    }

    /** A member asks to be the root's own child. Returns null if it is refused. */
    @Nullable
    Member adopt(Peer peer, Frame.Attach attach) {
        Member member = living(attach.member());
        if (member == null) {
            peer.send(new Frame.Refusal("it has given this node up for lost"));
            return null;
        } else if (member.state == Member.State.BELOW_ROOT) {
            return member;
        } else if (member.peer != peer) {
            member.peer.close();
            member.peer = peer;
        }
        children.add(member.id, peer);
        attach(member, Member.State.BELOW_ROOT, attach.contact());
        prune(member);
        return member;
    }

    void onTopologyChange(Member sender, TopologyChange change) {
        Member child = living(change.member());
        if (child == null || child.state == Member.State.BELOW_ROOT) {
            return;
        } else if (shape.parentOf(child.id) != sender.id) {
            throw new MalformedFrame("it spoke for a node that is not its child");
        }
        if (change.kind() == TopologyChange.Kind.ATTACHED && child.state == Member.State.PLACED) {
            attach(child, Member.State.BELOW_PARENT, change.detail());
        } else if (change.kind() == TopologyChange.Kind.DETACHED) {
            expel(child, new String(change.detail(), UTF_8));
        }
    }

    /** A member below its parent has no more use for the link on which it registered. */
    void onLinkDown(Member member, Peer peer, String reason) {
        if (member.peer == peer && member.state != Member.State.BELOW_PARENT) {
            expel(member, reason);
        }
    }

    void expel(Member member, String reason) {
        if (member.state == Member.State.GONE) {
            return;
        }
        boolean wasBelowRoot = member.state == Member.State.BELOW_ROOT;
        member.state = Member.State.GONE;
        member.peer.close();
        children.remove(member.id);
        if (!wasBelowRoot) {
            prune(member);
        }
        for (Lane lane : Lane.values()) {
            member.lane(lane).unreceipted(false);
        }
        root.onGone(member.id, reason);
        for (Member orphan : livingChildrenOf(member)) {
            place(orphan);
            timers.schedule(settings.timeout().plus(ORPHAN_MARGIN), () -> {
                if (orphan.state == Member.State.BELOW_PARENT) {
                    expel(orphan, "it did not reconnect when its parent " + member.name + " had gone");
                }
            });
        }
    }

    private void place(Member member) {
        int parentId = shape.parentOf(member.id);
        Member parent = members.get(parentId);
        if (member.state != Member.State.WAITING) {
            return;
        } else if (parentId == Shape.ROOT
                || member.id > punctual
                || (parent != null && parent.state == Member.State.GONE)) {
            member.peer.send(new Frame.Place(new byte[0]));
        } else if (parent != null && parent.isAttached()) {
            member.peer.send(new Frame.Place(parent.contact));
        } else {
            return;
        }
        member.state = Member.State.PLACED;
    }

    private void attach(Member member, Member.State state, byte[] contact) {
        boolean isNew = !member.isAttached();
        member.state = state;
        member.contact = contact;
        member.peer.send(RESUME);
        reroute(member);
        if (isNew) {
            livingChildrenOf(member).forEach(this::place);
            root.onAttached(member.id);
        }
    }

    /** There is a new way to the member and its subtree, and what was sent the old way may be lost. */
    private void reroute(Member member) {
        for (Lane lane : Lane.values()) {
            for (ReliableLane.Numbered kept : member.lane(lane).unreceipted(member.state != Member.State.BELOW_ROOT)) {
                children.send(List.of(new Frame.Addressee(member.id, kept.sequence())), kept.envelope());
            }
        }
        for (Member child : livingChildrenOf(member)) {
            if (child.state == Member.State.BELOW_PARENT) {
                reroute(child);
            }
        }
    }

    /** Tells its living ancestors that the member is no longer below them. */
    private void prune(Member member) {
        for (int id = shape.parentOf(member.id); id != Shape.ROOT; id = shape.parentOf(id)) {
            var change = new TopologyChange(TopologyChange.Kind.PRUNED, member.id, new byte[0]);
            root.send(RangeSet.only(id), change.toEnvelope());
        }
    }

    private List<Member> livingChildrenOf(Member parent) {
        var living = new ArrayList<Member>();
        for (int id : shape.childrenOf(parent.id, highest)) {
            Member child = living(id);
            if (child != null) {
                living.add(child);
            }
        }
        return living;
    }
}
