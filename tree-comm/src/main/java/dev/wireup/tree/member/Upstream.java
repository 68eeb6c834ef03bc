package dev.wireup.tree.member;

import dev.wireup.tree.Frame;
import dev.wireup.tree.Link;
import dev.wireup.tree.Network;
import dev.wireup.tree.Timers;
import dev.wireup.tree.root.TreeSettings;
import dev.wireup.tree.route.Peer;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A member's way to the root: it registers, connects to the parent that it is given, and to the root if that goes. */
final class Upstream implements Peer.Handler {
    private static final Duration MIN_DIAL_PATIENCE = Duration.ofSeconds(5);

    private final Network network;
    private final Timers timers;
    private final TreeMember member;
    private Duration timeout = TreeSettings.DEFAULT_TIMEOUT;
    private int id;
    private byte[] contact = {};

    /** Open until the member is attached, and for good if the root is its parent. */
    private @Nullable Peer root;

    private @Nullable Peer parent;

    /** A silent parent. Were it told before the root has taken us in, it might wake and report us lost. */
    private @Nullable Peer formerParent;

    private boolean attached;
    private boolean closed;

    Upstream(Network network, Timers timers, TreeMember member) {
        this.network = network;
        this.timers = timers;
        this.member = member;
    }

    void start(String name, Duration patience) {
        dialRoot(patience, peer -> peer.send(new Frame.Register(name)));
    }

    private void dialRoot(Duration patience, Consumer<Peer> then) {
        Consumer<Peer> keep = peer -> root = peer;
        network.dialRoot(patience, new Dial(keep.andThen(then), this::giveUp));
    }

    Duration timeout() {
        return timeout;
    }

    /** Whether what is sent now arrives unless the member itself is lost. */
    boolean isDirect() {
        return attached && parent == root;
    }

    /** With no parent the frame is dropped. Whatever matters is sent again when there is one. */
    void send(Frame frame) {
        if (attached && parent != null) {
            parent.send(frame);
        }
    }

    void close() {
        closed = true;
        attached = false;
        close(root);
        close(parent);
        close(formerParent);
    }

    void giveUp(String reason) {
        if (!closed) {
            close();
            member.onRootLost(reason);
        }
    }

    @Override
    public void onFrame(Peer peer, Frame frame) {
        if (frame instanceof Frame.Resume) {
            resume(peer);
        } else if (frame instanceof Frame.Welcome welcome && id == 0) {
            id = welcome.member();
            timeout = welcome.timeout();
            peer.setTimeout(timeout);
            contact = member.onWelcome(welcome);
        } else if (frame instanceof Frame.Place place && place.contact().length == 0) {
            attachToRoot();
        } else if (frame instanceof Frame.Place place) {
            // Some networks let nodes reach the root and not each other.
            network.dial(place.contact(), dialPatience(), new Dial(this::attachTo, reason -> attachToRoot()));
        } else if (frame instanceof Frame.Refusal refusal) {
            giveUp(refusal.reason());
        } else {
            member.onFrameFromAbove(frame);
        }
    }

    @Override
    public void onDown(Peer peer, String reason) {
        // Another way to the root would hide from the user that somebody is altering the traffic.
        if (peer == root || peer.wasTamperedWith()) {
            giveUp(reason);
        } else if (peer == parent) {
            formerParent = peer;
            parent = null;
            attached = false;
            attachToRoot();
        }
    }

    private void resume(Peer from) {
        if (from == root) {
            attached = true;
            close(formerParent);
            formerParent = null;
            if (parent != root) {
                from.close();
                root = null;
            }
        }
        if (attached) {
            member.onResume();
        }
    }

    private void attachToRoot() {
        if (root != null) {
            attachTo(root);
        } else {
            dialRoot(dialPatience(), this::attachTo);
        }
    }

    private void attachTo(Peer peer) {
        parent = peer;
        if (peer != root) {
            peer.makeImpatient();
        }
        peer.send(new Frame.Attach(id, contact));
    }

    private Duration dialPatience() {
        return Duration.ofNanos(Math.max(MIN_DIAL_PATIENCE.toNanos(), timeout.toNanos() / 3));
    }

    private static void close(@Nullable Peer peer) {
        if (peer != null) {
            peer.close();
        }
    }

    private final class Dial implements Network.Outcome {
        private final Consumer<Peer> onConnected;
        private final Consumer<String> onFailed;

        Dial(Consumer<Peer> onConnected, Consumer<String> onFailed) {
            this.onConnected = onConnected;
            this.onFailed = onFailed;
        }

        @Override
        public Link.Receiver onConnected(Link link) {
            var peer = new Peer(link, timers, timeout, Upstream.this);
            if (closed) {
                peer.close();
            } else {
                onConnected.accept(peer);
            }
            return peer;
        }

        @Override
        public void onFailed(String reason) {
            if (!closed) {
                onFailed.accept(reason);
            }
        }
    }
}
