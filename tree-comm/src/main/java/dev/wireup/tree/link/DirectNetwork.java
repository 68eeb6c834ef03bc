package dev.wireup.tree.link;

import dev.wireup.tree.Frame;
import dev.wireup.tree.Link;
import dev.wireup.tree.Network;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** For a member on the root's own thread. It is always the root's child, and has no children. */
public final class DirectNetwork implements Network {
    private final Consumer<Runnable> mailbox;
    private final Function<Link, Link.Receiver> root;

    public DirectNetwork(Consumer<Runnable> mailbox, Function<Link, Link.Receiver> root) {
        this.mailbox = mailbox;
        this.root = root;
    }

    @Override
    public void dialRoot(Duration patience, Outcome outcome) {
        mailbox.accept(() -> {
            var atRoot = new End();
            var atMember = new End();
            atRoot.peer = atMember;
            atMember.peer = atRoot;
            atRoot.receiver = root.apply(atRoot);
            atMember.receiver = outcome.onConnected(atMember);
        });
    }

    @Override
    public void dial(byte[] contact, Duration patience, Outcome outcome) {
        mailbox.accept(() -> outcome.onFailed("the root is nearer"));
    }

    @Override
    public byte[] listen(Function<Link, Link.Receiver> adopter) {
        return new byte[0];
    }

    /** One end of the link. Frames go through the thread's mailbox, so neither end is ever re-entered. */
    private final class End implements Link {
        private @Nullable End peer;
        private @Nullable Receiver receiver;

        @Override
        public void send(Frame frame) {
            End target = peer;
            if (target != null) {
                mailbox.accept(() -> target.deliver(frame));
            }
        }

        @Override
        public void close() {
            End target = peer;
            peer = null;
            receiver = null;
            if (target != null) {
                mailbox.accept(target::onPeerClosed);
            }
        }

        private void deliver(Frame frame) {
            if (receiver != null) {
                receiver.onFrame(frame);
            }
        }

        private void onPeerClosed() {
            Receiver last = receiver;
            peer = null;
            receiver = null;
            if (last != null) {
                last.onClosed("the connection was closed");
            }
        }
    }
}
