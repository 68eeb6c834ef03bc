package dev.wireup.tree.root;

import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.Envelope;
import dev.wireup.tree.Frame;
import dev.wireup.tree.Lane;
import dev.wireup.tree.Link;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.PendingAnswer;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Timers;
import dev.wireup.tree.route.Children;
import dev.wireup.tree.route.Peer;
import dev.wireup.tree.route.Questions;
import dev.wireup.tree.route.ReliableLane;
import dev.wireup.tree.route.TopologyChange;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The top of the tree. It routes by channel, so the same links can carry several. Agent thread only. */
public final class TreeRoot {
    private static final Listener CLOSED = new Listener() {};

    private final TreeSettings settings;
    private final Timers timers;
    private final Children children;
    private final Membership membership;
    private final Questions questions;
    private final Map<Integer, Channel> channels = new LinkedHashMap<>();

    /** Hears from the members about one channel. */
    public interface Listener {
        /** If this throws {@link MalformedFrame}, the member is expelled. */
        default void onMessage(int member, byte[] payload) {}

        /** The same holds. */
        default void onQuestion(int member, byte[] question, PendingAnswer answer) {
            answer.decline();
        }

        /** The member has its place in the tree. */
        default void onMemberAttached(int member) {}

        /** It has left, died, frozen or been cut off. Its children find a new parent by themselves. */
        default void onMemberGone(int member, String reason) {}
    }

    public TreeRoot(TreeSettings settings, Timers timers) {
        this.settings = settings;
        this.timers = timers;
        children = new Children(settings.shape());
        membership = new Membership(settings, timers, children, this);
        questions = new Questions(timers);
    }

    /** While a channel is not open, its frames are dropped and its questions declined. */
    public Channel open(int id, Listener listener) {
        var channel = new Channel(id, listener);
        channels.put(id, channel);
        return channel;
    }

    /** Lets one more member come, as the root's own child. Its number is above those of all that were expected. */
    public void expect(int member, String name) {
        membership.expect(member, name);
    }

    /** Takes a link whose other end has proved the secret. */
    public Link.Receiver adopt(Link link) {
        return new Peer(link, timers, settings.timeout(), new FromMember());
    }

    /** Once for each member. */
    void onAttached(int member) {
        for (Channel channel : List.copyOf(channels.values())) {
            channel.listener.onMemberAttached(member);
        }
    }

    void onGone(int member, String reason) {
        for (Channel channel : List.copyOf(channels.values())) {
            channel.listener.onMemberGone(member, reason);
        }
        questions.onGone(member);
    }

    /** To those of the members that have come and not gone. */
    void send(RangeSet ids, Envelope envelope) {
        var addressees = new ArrayList<Frame.Addressee>();
        for (int id = ids.lowest(); id >= 0; id = ids.after(id)) {
            Member member = membership.living(id);
            if (member == null) {
                continue;
            }
            ReliableLane lane = member.lane(envelope.lane());
            int sequence = lane.post(envelope, member.state != Member.State.BELOW_ROOT);
            if (member.isAttached()) {
                addressees.add(new Frame.Addressee(id, sequence));
            }
            // Later, so that no listener is called from inside its own send.
            lane.overflow().ifPresent(reason -> timers.schedule(Duration.ZERO, () -> membership.expel(member, reason)));
        }
        children.send(addressees, envelope);
    }

    private void receive(Member member, Frame.Up up) {
        ReliableLane lane = member.lane(up.lane());
        try {
            lane.receive(up.sequence(), up.envelope(), envelope -> deliver(member, envelope));
        } catch (MalformedFrame e) {
            membership.expel(member, String.valueOf(e.getMessage()));
        }
        lane.overflow().ifPresent(reason -> membership.expel(member, reason));
        if (member.state != Member.State.BELOW_ROOT) {
            Lane of = up.lane();
            lane.acknowledge(next -> children.sendToward(member.id, new Frame.Receipt(member.id, of, next)));
        }
    }

    /** For a tree that will stay incomplete, so that every member can be reached. Returns those that have come. */
    public RangeSet stopWaiting() {
        return membership.stopWaiting();
    }

    private void deliver(Member member, Envelope envelope) {
        Channel channel = channels.get(envelope.channel());
        Listener listener = channel == null ? CLOSED : channel.listener;
        if (envelope.channel() == ChannelIds.TOPOLOGY) {
            membership.onTopologyChange(member, TopologyChange.read(envelope));
        } else if (envelope.kind() == Envelope.Kind.MESSAGE) {
            listener.onMessage(member.id, envelope.payload());
        } else if (envelope.kind() == Envelope.Kind.QUESTION) {
            var answer = new PendingAnswer(
                    envelope.channel(), envelope.question(), back -> send(RangeSet.only(member.id), back));
            listener.onQuestion(member.id, envelope.payload(), answer);
        } else {
            questions.onAnswer(member.id, envelope);
        }
    }

    /** One use of the tree, such as a step's. Its frames carry its id. */
    public final class Channel {
        private final int id;
        private final Listener listener;
        private @Nullable RootGathers gathers;

        private Channel(int id, Listener listener) {
            this.id = id;
            this.listener = listener;
        }

        /** Until this is called, the channel has no gathers. */
        public RootGathers gather(RootGathers.Listener gatherListener) {
            gathers = new RootGathers(id, children, gatherListener);
            return gathers;
        }

        public void send(int member, Lane lane, byte[] payload) {
            TreeRoot.this.send(RangeSet.only(member), Envelope.message(id, lane, payload));
        }

        /** Keeps its order among the envelopes of the control lane. */
        public void broadcast(RangeSet members, byte[] payload) {
            TreeRoot.this.send(members, Envelope.message(id, Lane.CONTROL, payload));
        }

        /**
         * Broadcasts a question. {@code done} runs once, later, with the answers in the order of their members. One
         * that has not come, goes, declines or is late is left out; listeners hear that it has gone before that.
         *
         * @param patience zero for no limit but the tree's own on silent members
         */
        public void ask(RangeSet members, byte[] question, Duration patience, Consumer<Map<Integer, byte[]>> done) {
            var awaited = new BitSet();
            for (int member = members.lowest(); member >= 0; member = members.after(member)) {
                awaited.set(member, membership.living(member) != null);
            }
            TreeRoot.this.send(members, questions.ask(id, awaited, question, patience, done));
        }

        /** The same for one member, with no limit of its own. */
        public void ask(int member, byte[] question, Consumer<Optional<byte[]>> done) {
            ask(
                    RangeSet.only(member),
                    question,
                    Duration.ZERO,
                    all -> done.accept(Optional.ofNullable(all.get(member))));
        }

        /** The name under which the member registered. */
        public String nameOf(int member) {
            return membership.nameOf(member);
        }

        public void close() {
            channels.remove(id, this);
        }
    }

    /** One link to the root. */
    private final class FromMember implements Peer.Handler {
        private @Nullable Member member;

        @Override
        public void onFrame(Peer peer, Frame frame) {
            if (frame instanceof Frame.Contribution contribution) {
                Channel channel = channels.get(contribution.channel());
                if (channel != null && channel.gathers != null) {
                    channel.gathers.receive(contribution);
                }
            } else if (frame instanceof Frame.Up up) {
                Member sender = membership.living(up.member());
                if (sender != null) {
                    receive(sender, up);
                }
            } else if (frame instanceof Frame.Receipt receipt) {
                Member sender = membership.living(receipt.member());
                if (sender != null) {
                    sender.lane(receipt.of()).onReceipt(receipt.next());
                }
            } else if (frame instanceof Frame.Register register && member == null) {
                member = membership.register(peer, register.name());
            } else if (frame instanceof Frame.Attach attach) {
                member = membership.adopt(peer, attach);
            } else {
                throw new MalformedFrame("it sent a frame that does not go to the root");
            }
        }

        @Override
        public void onDown(Peer peer, String reason) {
            peer.close();
            if (member != null) {
                membership.onLinkDown(member, peer, reason);
            }
        }
    }
}
