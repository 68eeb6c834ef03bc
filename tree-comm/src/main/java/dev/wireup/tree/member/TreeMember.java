package dev.wireup.tree.member;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.Frame;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.Lane;
import dev.wireup.tree.Letter;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.Network;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Shape;
import dev.wireup.tree.Timers;
import dev.wireup.tree.route.Children;
import dev.wireup.tree.route.Mail;
import dev.wireup.tree.route.Notice;
import dev.wireup.tree.route.Peer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One node in the tree. It relays for its children, and routes what is its own by step. Agent thread only. */
public final class TreeMember {
    private static final Frame RESUME = new Frame.Resume();

    private final Network network;
    private final Timers timers;
    private final Upstream upstream;
    private final Mail control;
    private final Mail bulk;
    private final Map<Integer, Channel> channels = new LinkedHashMap<>();
    private int id;

    private Shape shape = Shape.FLAT;
    private Children children = new Children(shape);
    private Batches batches;
    private Runnable onChildless = () -> {};
    private @Nullable String lostBecause;

    /** Hears from the root about one step. */
    public interface Listener {
        /** If this throws {@link MalformedFrame}, the member leaves the tree. */
        void onMessage(byte[] payload);

        /** The last call. The root cannot be reached, or will not have this member. */
        void onRootLost(String reason);
    }

    public TreeMember(Network network, Timers timers) {
        this.network = network;
        this.timers = timers;
        upstream = new Upstream(network, timers, new FromAbove());
        control = new Mail(timers);
        bulk = new Mail(timers);
        batches = new Batches(id, shape, timers, upstream::send);
    }

    /** Steps may be opened and used before this; what they send waits until the member has its place. */
    public void join(String name, Duration dialPatience) {
        upstream.start(name, dialPatience);
    }

    /** Frames for a step that is not open are dropped. */
    public Channel open(int channelId, Listener listener) {
        var channel = new Channel(channelId, listener);
        channels.put(channelId, channel);
        String reason = lostBecause;
        if (reason != null) {
            timers.schedule(Duration.ZERO, () -> listener.onRootLost(reason));
        }
        return channel;
    }

    /** How long this member may be silent before it is given up. */
    public Duration timeout() {
        return upstream.timeout();
    }

    /** Runs the action once no child is left, which spares them the search for a new parent. */
    public void whenChildless(Runnable action) {
        onChildless = action;
        checkChildless();
    }

    /** Closes every link. The children go to the root, and nothing of theirs is lost. */
    public void leave() {
        lostBecause = lostBecause == null ? "this node has left" : lostBecause;
        upstream.close();
        children.removeAll();
        checkChildless();
    }

    private Mail mail(Lane lane) {
        return lane == Lane.CONTROL ? control : bulk;
    }

    private void send(Letter letter) {
        if (lostBecause == null) {
            Mail mail = mail(letter.lane());
            upstream.send(new Frame.Up(id, mail.post(letter, !upstream.isDirect()), letter));
            // Later, so that no listener is called from inside its own send.
            mail.overflow().ifPresent(reason -> timers.schedule(Duration.ZERO, () -> upstream.giveUp(reason)));
        }
    }

    private void receive(int sequence, Letter letter) {
        Lane lane = letter.lane();
        try {
            mail(lane).receive(sequence, letter, this::deliver);
        } catch (MalformedFrame e) {
            upstream.giveUp(String.valueOf(e.getMessage()));
        }
        mail(lane).overflow().ifPresent(upstream::giveUp);
        if (!upstream.isDirect()) {
            mail(lane).acknowledge(next -> upstream.send(new Frame.Receipt(id, lane, next)));
        }
    }

    private void deliver(Letter letter) {
        Channel channel = channels.get(letter.step());
        if (letter.step() == ChannelIds.NOTICES) {
            int member = Notice.read(letter).member();
            batches.prune(member);
            children.remove(member);
            checkChildless();
        } else if (channel != null) {
            channel.listener.onMessage(letter.payload());
        }
    }

    private void checkChildless() {
        if (children.isEmpty()) {
            onChildless.run();
        }
    }

    /** One step's use of the tree. */
    public final class Channel {
        private final int channelId;
        private final Listener listener;
        private @Nullable MemberGathers gathers;

        private Channel(int channelId, Listener listener) {
            this.channelId = channelId;
            this.listener = listener;
        }

        /** Until this is called, the step has no gathers. Use them only once the root has been heard from. */
        public MemberGathers gather(MemberGathers.Listener gatherListener) {
            gathers = new MemberGathers(this::contribute, gatherListener);
            return gathers;
        }

        public void sendToRoot(Lane lane, byte[] payload) {
            send(new Letter(channelId, lane, payload));
        }

        public void close() {
            channels.remove(channelId, this);
        }

        private void contribute(GatherId gather, RangeSet participants, byte @Nullable [] part, boolean repeated) {
            List<Frame.Part> parts = part == null ? List.of() : List.of(new Frame.Part(id, part));
            batches.add(new Frame.Contribution(channelId, gather, participants, id, parts, repeated));
        }
    }

    private final class FromAbove implements Upstream.Observer {
        @Override
        public byte[] onWelcome(Frame.Welcome welcome) {
            id = welcome.member();
            shape = welcome.shape();

            children = new Children(shape);
            batches = new Batches(id, shape, timers, upstream::send);
            return shape.isFlat()
                    ? new byte[0]
                    : network.listen(link -> new Peer(link, timers, welcome.timeout(), new FromBelow()));
        }

        @Override
        public void onResume() {
            for (Lane lane : Lane.values()) {
                for (Mail.Numbered kept : mail(lane).unreceipted(!upstream.isDirect())) {
                    upstream.send(new Frame.Up(id, kept.sequence(), kept.letter()));
                }
            }
            for (Channel channel : channels.values()) {
                if (channel.gathers != null) {
                    channel.gathers.repeatOffers();
                }
            }
            children.sendToAll(RESUME);
        }

        @Override
        public void onFrame(Frame frame) {
            if (frame instanceof Frame.Result result) {
                onResult(result);
            } else if (frame instanceof Frame.Down down) {
                children.send(down.addressees(), down.letter());
                for (Frame.Addressee addressee : down.addressees()) {
                    if (addressee.member() == id) {
                        receive(addressee.sequence(), down.letter());
                    }
                }
            } else if (frame instanceof Frame.Receipt receipt && receipt.member() == id) {
                mail(receipt.of()).onReceipt(receipt.next());
            } else if (frame instanceof Frame.Receipt receipt) {
                children.sendToward(receipt.member(), receipt);
            } else {
                throw new MalformedFrame("it sent a frame that does not go down the tree");
            }
        }

        private void onResult(Frame.Result result) {
            children.spread(result);
            batches.onResult(result);
            Channel channel = channels.get(result.step());
            if (channel != null
                    && channel.gathers != null
                    && result.recipients().contains(id)) {
                channel.gathers.receive(result.id(), result.data());
            }
        }

        @Override
        public void onRootLost(String reason) {
            lostBecause = reason;
            leave();
            for (Channel channel : List.copyOf(channels.values())) {
                channel.listener.onRootLost(reason);
            }
        }
    }

    /** One child's link. */
    private final class FromBelow implements Peer.Handler {
        private int child;

        @Override
        public void onFrame(Peer peer, Frame frame) {
            if (frame instanceof Frame.Contribution contribution) {
                batches.add(contribution);
            } else if (frame instanceof Frame.Up || frame instanceof Frame.Receipt) {
                upstream.send(frame);
            } else if (frame instanceof Frame.Attach attach && mayAdopt(attach.member())) {
                child = attach.member();
                children.add(child, peer);
                send(new Notice(Notice.Kind.ATTACHED, child, attach.contact()).toLetter());
            } else {
                throw new MalformedFrame("it sent a frame that does not go up the tree");
            }
        }

        @Override
        public void onDown(Peer peer, String reason) {
            peer.close();
            if (child != 0) {
                children.remove(child);
                send(new Notice(Notice.Kind.DETACHED, child, reason.getBytes(UTF_8)).toLetter());
                checkChildless();
            }
        }

        private boolean mayAdopt(int member) {
            return child == 0 && lostBecause == null && shape.parentOf(member) == id && !children.has(member);
        }
    }
}
