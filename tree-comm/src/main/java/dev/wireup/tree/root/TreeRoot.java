package dev.wireup.tree.root;

import dev.wireup.tree.ChannelIds;
import dev.wireup.tree.Frame;
import dev.wireup.tree.Lane;
import dev.wireup.tree.Letter;
import dev.wireup.tree.Link;
import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.RangeSet;
import dev.wireup.tree.Timers;
import dev.wireup.tree.route.Children;
import dev.wireup.tree.route.Mail;
import dev.wireup.tree.route.Notice;
import dev.wireup.tree.route.Peer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The top of the tree. It routes by step, so the same links can carry several. Agent thread only. */
public final class TreeRoot {
    private final TreeSettings settings;
    private final Timers timers;
    private final Children children;
    private final Membership membership;
    private final Map<Integer, Channel> channels = new LinkedHashMap<>();

    /** Hears from the members about one step. */
    public interface Listener {
        /** If this throws {@link MalformedFrame}, the member is expelled. */
        void onMessage(int member, byte[] payload);

        /** The member has its place in the tree. */
        default void onMemberAttached(int member) {}

        /** It has left, died, frozen or been cut off. Its children find a new parent by themselves. */
        void onMemberGone(int member, String reason);
    }

    public TreeRoot(TreeSettings settings, Timers timers) {
        this.settings = settings;
        this.timers = timers;
        children = new Children(settings.shape());
        membership = new Membership(settings, timers, children, new Changes());
    }

    /** Frames for a step that is not open are dropped. */
    public Channel open(int id, Listener listener) {
        var channel = new Channel(id, listener);
        channels.put(id, channel);
        return channel;
    }

    /** Takes a link whose other end has proved the secret. */
    public Link.Receiver adopt(Link link) {
        return new Peer(link, timers, settings.timeout(), new Caller());
    }

    private void send(RangeSet ids, Letter letter) {
        var addressees = new ArrayList<Frame.Addressee>();
        for (int id = ids.lowest(); id >= 0; id = ids.after(id)) {
            post(membership.living(id), letter, addressees);
        }
        children.send(addressees, letter);
    }

    private void send(@Nullable Member member, Letter letter) {
        var addressees = new ArrayList<Frame.Addressee>(1);
        post(member, letter, addressees);
        children.send(addressees, letter);
    }

    private void post(@Nullable Member member, Letter letter, List<Frame.Addressee> addressees) {
        if (member == null) {
            return;
        }
        Mail mail = member.mail(letter.lane());
        int sequence = mail.post(letter, member.state != Member.State.BELOW_ROOT);
        if (member.isAttached()) {
            addressees.add(new Frame.Addressee(member.id, sequence));
        }
        // Later, so that no listener is called from inside its own send.
        mail.overflow().ifPresent(reason -> timers.schedule(Duration.ZERO, () -> membership.expel(member, reason)));
    }

    private void receive(Member member, Frame.Up up) {
        Mail mail = member.mail(up.lane());
        try {
            mail.receive(up.sequence(), up.letter(), letter -> deliver(member, letter));
        } catch (MalformedFrame e) {
            membership.expel(member, String.valueOf(e.getMessage()));
        }
        mail.overflow().ifPresent(reason -> membership.expel(member, reason));
        if (member.state != Member.State.BELOW_ROOT) {
            Lane lane = up.lane();
            mail.acknowledge(next -> children.sendToward(member.id, new Frame.Receipt(member.id, lane, next)));
        }
    }

    /** For a tree that will stay incomplete, so that every member can be reached. Returns those that have come. */
    public RangeSet stopWaiting() {
        return membership.stopWaiting();
    }

    private void deliver(Member member, Letter letter) {
        Channel channel = channels.get(letter.step());
        if (letter.step() == ChannelIds.NOTICES) {
            membership.onNotice(member, Notice.read(letter));
        } else if (channel != null) {
            channel.listener.onMessage(member.id, letter.payload());
        }
    }

    /** One step's use of the tree. */
    public final class Channel {
        private final int id;
        private final Listener listener;
        private @Nullable RootGathers gathers;

        private Channel(int id, Listener listener) {
            this.id = id;
            this.listener = listener;
        }

        /** Until this is called, the step has no gathers. */
        public RootGathers gather(RootGathers.Listener gatherListener) {
            gathers = new RootGathers(id, children, gatherListener);
            return gathers;
        }

        public void send(int member, Lane lane, byte[] payload) {
            TreeRoot.this.send(membership.living(member), new Letter(id, lane, payload));
        }

        /** Keeps its order among the letters of the control lane. */
        public void broadcast(RangeSet members, byte[] payload) {
            TreeRoot.this.send(members, new Letter(id, Lane.CONTROL, payload));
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
    private final class Caller implements Peer.Handler {
        private @Nullable Member member;

        @Override
        public void onFrame(Peer peer, Frame frame) {
            if (frame instanceof Frame.Contribution contribution) {
                Channel channel = channels.get(contribution.step());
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
                    sender.mail(receipt.of()).onReceipt(receipt.next());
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

    private final class Changes implements Membership.Observer {
        @Override
        public void onAttached(Member member) {
            for (Channel channel : List.copyOf(channels.values())) {
                channel.listener.onMemberAttached(member.id);
            }
        }

        @Override
        public void onRerouted(Member member) {
            for (Lane lane : Lane.values()) {
                for (Mail.Numbered kept : member.mail(lane).unreceipted(member.state != Member.State.BELOW_ROOT)) {
                    children.send(List.of(new Frame.Addressee(member.id, kept.sequence())), kept.letter());
                }
            }
        }

        @Override
        public void onPruned(Member ancestor, Member member) {
            send(ancestor, new Notice(Notice.Kind.PRUNED, member.id, new byte[0]).toLetter());
        }

        @Override
        public void onGone(Member member, String reason) {
            for (Lane lane : Lane.values()) {
                member.mail(lane).unreceipted(false);
            }
            for (Channel channel : List.copyOf(channels.values())) {
                channel.listener.onMemberGone(member.id, reason);
            }
        }
    }
}
