package dev.wireup.tree.link;

import dev.wireup.tree.Frame;
import dev.wireup.tree.Link;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A link whose two ends share one thread. Frames go through its mailbox, so neither end is ever re-entered. */
public final class DirectLink implements Link {
    private final Consumer<Runnable> mailbox;
    private @Nullable DirectLink peer;
    private @Nullable Receiver receiver;

    private DirectLink(Consumer<Runnable> mailbox) {
        this.mailbox = mailbox;
    }

    /** Joins two parties. Each is given its end of the link and returns its receiver. */
    public static void connect(
            Consumer<Runnable> mailbox, Function<Link, Receiver> oneParty, Function<Link, Receiver> otherParty) {
        var one = new DirectLink(mailbox);
        var other = new DirectLink(mailbox);
        one.peer = other;
        other.peer = one;
        one.receiver = oneParty.apply(one);
        other.receiver = otherParty.apply(other);
    }

    @Override
    public void send(Frame frame) {
        DirectLink target = peer;
        if (target != null) {
            mailbox.accept(() -> target.deliver(frame));
        }
    }

    @Override
    public void close() {
        DirectLink target = peer;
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
