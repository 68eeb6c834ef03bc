package dev.wireup.tree.member;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.Envelope;
import dev.wireup.tree.Frame;
import dev.wireup.tree.GatherId;
import dev.wireup.tree.Lane;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.Network;
import dev.wireup.tree.PendingAnswer;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Shape;
import dev.wireup.tree.Timers;
import dev.wireup.tree.route.Children;
import dev.wireup.tree.route.Peer;
import dev.wireup.tree.route.Questions;
import dev.wireup.tree.route.ReliableLane;
import dev.wireup.tree.route.TopologyChange;
import java.time.Duration;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One node in the tree. It relays for its children, and routes what is its own by channel. Agent thread only. */
public final class TreeMember {
    private static final Frame RESUME = new Frame.Resume();
    private static final Listener CLOSED = new Listener() {};

    private final Network network;
    private final Timers timers;
    private final Upstream upstream;
    private final Questions questions;
    private final ReliableLane control;
    private final ReliableLane bulk;
    private final Map<Integer, Channel> channels = new LinkedHashMap<>();
    private int id;

    private Shape shape = Shape.FLAT;
    private Children children = new Children(shape);
    private ContributionBatches batches;
    private Runnable onChildless = () -> {};
    private @Nullable String lostBecause;

    /** Hears from the root about one channel. */
    public interface Listener {
        /** If this throws {@link MalformedFrame}, the member leaves the tree. */
        default void onMessage(byte[] payload) {}

        /** The same holds. */
        default void onQuestion(byte[] question, PendingAnswer answer) {
            answer.decline();
        }

        /** The last call. The root cannot be reached, or will not have this member. */
        default void onRootLost(String reason) {}
    }

    public TreeMember(Network network, Timers timers) {
        this.network = network;
        this.timers = timers;
        upstream = new Upstream(network, timers, this);
        questions = new Questions(timers);
        control = new ReliableLane(timers);
        bulk = new ReliableLane(timers);
        batches = new ContributionBatches(id, shape, timers, upstream::send);
    }

    /** Channels may be opened and used before this; what they send waits until the member has its place. */
    public void join(String name, Duration dialPatience) {
        upstream.start(name, dialPatience);
    }

    /** While a channel is not open, its frames are dropped and its questions declined. */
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
        timers.schedule(Duration.ZERO, () -> questions.onGone(Shape.ROOT));
    }

    /** Returns the member's contact. */
    byte[] onWelcome(Frame.Welcome welcome) {
        id = welcome.member();
        shape = welcome.shape();
        network.keepTo(welcome.ports());

        children = new Children(shape);
        batches = new ContributionBatches(id, shape, timers, upstream::send);
        return shape.isFlat()
                ? new byte[0]
                : network.listen(link -> new Peer(link, timers, welcome.timeout(), new FromBelow()));
    }

    /** The root can be reached, by a new way. */
    void onResume() {
        for (Lane lane : Lane.values()) {
            for (ReliableLane.Numbered kept : lane(lane).unreceipted(!upstream.isDirect())) {
                upstream.send(new Frame.Up(id, kept.sequence(), kept.envelope()));
            }
        }
        for (Channel channel : channels.values()) {
            if (channel.gathers != null) {
                channel.gathers.repeatOffers();
            }
        }
        children.sendToAll(RESUME);
    }

    void onFrameFromAbove(Frame frame) {
        if (frame instanceof Frame.Result result) {
            onResult(result);
        } else if (frame instanceof Frame.Down down) {
            children.send(down.addressees(), down.envelope());
            for (Frame.Addressee addressee : down.addressees()) {
                if (addressee.member() == id) {
                    receive(addressee.sequence(), down.envelope());
                }
            }
        } else if (frame instanceof Frame.Receipt receipt && receipt.member() == id) {
            lane(receipt.of()).onReceipt(receipt.next());
        } else if (frame instanceof Frame.Receipt receipt) {
            children.sendToward(receipt.member(), receipt);
        } else {
            throw new MalformedFrame("it sent a frame that does not go down the tree");
        }
    }

    private void onResult(Frame.Result result) {
        children.spread(result);
        batches.onResult(result);
        Channel channel = channels.get(result.channel());
        if (channel != null && channel.gathers != null && result.recipients().contains(id)) {
            channel.gathers.receive(result.id(), result.data());
        }
    }

    /** The last call from the upstream. */
    void onRootLost(String reason) {
        lostBecause = reason;
        leave();
        for (Channel channel : List.copyOf(channels.values())) {
            channel.listener.onRootLost(reason);
        }
    }

    private ReliableLane lane(Lane lane) {
        return lane == Lane.CONTROL ? control : bulk;
    }

    private void send(Envelope envelope) {
        if (lostBecause == null) {
            ReliableLane lane = lane(envelope.lane());
            upstream.send(new Frame.Up(id, lane.post(envelope, !upstream.isDirect()), envelope));
            // Later, so that no listener is called from inside its own send.
            lane.overflow().ifPresent(reason -> timers.schedule(Duration.ZERO, () -> upstream.giveUp(reason)));
        }
    }

    private void receive(int sequence, Envelope envelope) {
        Lane lane = envelope.lane();
        try {
            lane(lane).receive(sequence, envelope, this::deliver);
        } catch (MalformedFrame e) {
            upstream.giveUp(String.valueOf(e.getMessage()));
        }
        lane(lane).overflow().ifPresent(upstream::giveUp);
        if (!upstream.isDirect()) {
            lane(lane).acknowledge(next -> upstream.send(new Frame.Receipt(id, lane, next)));
        }
    }

    private void deliver(Envelope envelope) {
        Channel channel = channels.get(envelope.channel());
        Listener listener = channel == null ? CLOSED : channel.listener;
        if (envelope.channel() == ChannelIds.TOPOLOGY) {
            int member = TopologyChange.read(envelope).member();
            batches.prune(member);
            children.remove(member);
            checkChildless();
        } else if (envelope.kind() == Envelope.Kind.MESSAGE) {
            listener.onMessage(envelope.payload());
        } else if (envelope.kind() == Envelope.Kind.QUESTION) {
            var answer = new PendingAnswer(envelope.channel(), envelope.question(), back -> {
                if (channel == null || channel.unanswered.remove(back.question()) != null) {
                    send(back);
                }
            });
            if (channel != null) {
                channel.unanswered.put(envelope.question(), answer);
            }
            listener.onQuestion(envelope.payload(), answer);
        } else {
            questions.onAnswer(Shape.ROOT, envelope);
        }
    }

    private void checkChildless() {
        if (children.isEmpty()) {
            onChildless.run();
        }
    }

    /** One use of the tree, such as a step's. Its frames carry its id. */
    public final class Channel {
        private final int channelId;
        private final Listener listener;
        private final Map<Integer, PendingAnswer> unanswered = new LinkedHashMap<>();
        private @Nullable MemberGathers gathers;

        private Channel(int channelId, Listener listener) {
            this.channelId = channelId;
            this.listener = listener;
        }

        /** Until this is called, the channel has no gathers. Use them only once the root has been heard from. */
        public MemberGathers gather(MemberGathers.Listener gatherListener) {
            gathers = new MemberGathers(this, gatherListener);
            return gathers;
        }

        public void sendToRoot(Lane lane, byte[] payload) {
            send(Envelope.message(channelId, lane, payload));
        }

        /** {@code done} runs once, later. It gets nothing if the root declines or is lost, or the member leaves. */
        public void ask(byte[] question, Consumer<Optional<byte[]>> done) {
            var awaited = new BitSet();
            awaited.set(Shape.ROOT, lostBecause == null);
            send(questions.ask(
                    channelId,
                    awaited,
                    question,
                    Duration.ZERO,
                    answers -> done.accept(Optional.ofNullable(answers.get(Shape.ROOT)))));
        }

        /** The questions that it has not answered are declined, since the root would wait for them. */
        public void close() {
            channels.remove(channelId, this);
            List.copyOf(unanswered.values()).forEach(PendingAnswer::decline);
        }

        void contribute(GatherId gather, RangeSet participants, byte @Nullable [] part, boolean repeated) {
            List<Frame.Part> parts = part == null ? List.of() : List.of(new Frame.Part(id, part));
            batches.add(new Frame.Contribution(channelId, gather, participants, id, parts, repeated));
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
                send(new TopologyChange(TopologyChange.Kind.ATTACHED, child, attach.contact()).toEnvelope());
            } else {
                throw new MalformedFrame("it sent a frame that does not go up the tree");
            }
        }

        @Override
        public void onDown(Peer peer, String reason) {
            peer.close();
            if (child != 0) {
                children.remove(child);
                send(new TopologyChange(TopologyChange.Kind.DETACHED, child, reason.getBytes(UTF_8)).toEnvelope());
                checkChildless();
            }
        }

        private boolean mayAdopt(int member) {
            return child == 0 && lostBecause == null && shape.parentOf(member) == id && !children.has(member);
        }
    }
}
