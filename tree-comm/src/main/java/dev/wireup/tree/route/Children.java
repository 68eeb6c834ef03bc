package dev.wireup.tree.route;

import dev.wireup.tree.Envelope;
import dev.wireup.tree.Frame;
import dev.wireup.tree.Shape;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A node's links downwards. Routes come from the shape alone: a member's parent is the one that the shape gives it, or
 * else the root, so the way to a member is through its nearest ancestor that is a child here.
 */
public final class Children {
    private final Shape shape;
    private final SortedMap<Integer, Peer> peers = new TreeMap<>();

    public Children(Shape shape) {
        this.shape = shape;
    }

    public void add(int member, Peer peer) {
        peers.put(member, peer);
    }

    public boolean has(int member) {
        return peers.containsKey(member);
    }

    public boolean isEmpty() {
        return peers.isEmpty();
    }

    /** Closes the member's link, if it is a child. */
    public void remove(int member) {
        Peer peer = peers.remove(member);
        if (peer != null) {
            peer.close();
        }
    }

    public void removeAll() {
        for (Peer peer : peers.values()) {
            peer.close();
        }
        peers.clear();
    }

    public void sendToAll(Frame frame) {
        for (Peer peer : peers.values()) {
            peer.send(frame);
        }
    }

    /** With no way to the member the frame is dropped, and sent again when the member has a parent again. */
    public void sendToward(int member, Frame frame) {
        Peer peer = toward(member);
        if (peer != null) {
            peer.send(frame);
        }
    }

    /** Each link carries the envelope once. */
    public void send(List<Frame.Addressee> addressees, Envelope envelope) {
        var shares = new LinkedHashMap<Peer, List<Frame.Addressee>>();
        for (Frame.Addressee addressee : addressees) {
            Peer peer = toward(addressee.member());
            if (peer != null) {
                shares.computeIfAbsent(peer, key -> new ArrayList<>()).add(addressee);
            }
        }
        shares.forEach((peer, share) -> peer.send(new Frame.Down(share, envelope)));
    }

    public void spread(Frame.Result result) {
        for (Map.Entry<Integer, Peer> child : peers.entrySet()) {
            if (shape.subtreeHolds(child.getKey(), result.recipients())) {
                child.getValue().send(result);
            }
        }
    }

    private @Nullable Peer toward(int member) {
        for (int ancestor = member; ancestor > Shape.ROOT; ancestor = shape.parentOf(ancestor)) {
            Peer peer = peers.get(ancestor);
            if (peer != null) {
                return peer;
            }
        }
        return null;
    }
}
