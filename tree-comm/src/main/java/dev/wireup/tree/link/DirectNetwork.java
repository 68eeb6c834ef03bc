package dev.wireup.tree.link;

import dev.wireup.tree.Link;
import dev.wireup.tree.Network;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Function;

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
        mailbox.accept(() -> DirectLink.connect(mailbox, root, outcome::onConnected));
    }

    @Override
    public void dial(byte[] contact, Duration patience, Outcome outcome) {
        mailbox.accept(() -> outcome.onFailed("the root is nearer"));
    }

    @Override
    public byte[] listen(Function<Link, Link.Receiver> adopter) {
        return new byte[0];
    }
}
