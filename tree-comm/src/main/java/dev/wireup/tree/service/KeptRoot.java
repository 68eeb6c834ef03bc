package dev.wireup.tree.service;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.wireup.tree.Encryption;
import dev.wireup.tree.Frame;
import dev.wireup.tree.Lane;
import dev.wireup.tree.Link;
import dev.wireup.tree.Timers;
import dev.wireup.tree.io.Acceptor;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.link.TreeListener;
import dev.wireup.tree.root.TreeRoot;
import dev.wireup.tree.root.TreeSettings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A thread, a listener and its links, on which trees take {@linkplain Turn turns}. */
final class KeptRoot {
    /** Idle links carry no pings, so they must go before a firewall forgets them. */
    static final Duration IDLE_TIME = Duration.ofSeconds(20);

    /** It bounds the links that machines have left open by going without a word. */
    private static final int MOST_TREES = 1000;

    /** More of the bulk lane may still wait at the end of a turn, and be overtaken by the next. */
    private static final int MOST_BULK_BYTES = 4096;

    private final EventLoop loop;
    private final ServerSocketChannel listener;
    private final InetSocketAddress address;
    private final String secret;
    private final Encryption encryption;
    private final @Nullable KeptRoots owner;

    /** Members that have been told to come, and have not ended their turn. One of them must not meet the next tree. */
    private final AtomicInteger expected = new AtomicInteger();

    // The loop's thread only.
    private @Nullable TreeRoot tree;
    private Timers.Timer expiry = () -> {};
    private int trees;
    private boolean spoiled;

    /** Any tree may have up to {@code mostMembers}. With no owner, it serves one tree. */
    KeptRoot(InetAddress local, String secret, TreeSettings settings, int mostMembers, @Nullable KeptRoots owner)
            throws IOException {
        this.secret = secret;
        this.owner = owner;
        encryption = settings.encryption();
        loop = EventLoop.start(RootService.THREAD);
        loop.onCrash(error -> spoiled = true);
        try {
            listener = Acceptor.bind(new InetSocketAddress(local, 0), settings.ports());
            int port = loop.call(() -> TreeListener.listen(
                    loop, listener, secret.getBytes(UTF_8), encryption, mostMembers, KeptLink::new));
            address = new InetSocketAddress(local, port);
        } catch (IOException | RuntimeException e) {
            loop.stop();
            throw e;
        }
    }

    /** An error may end a thread even while it is idle. */
    boolean isAlive() {
        return !loop.hasStopped();
    }

    Encryption encryption() {
        return encryption;
    }

    RootService begin(TreeSettings settings) {
        EventLoop lent = loop.lend();
        var next = new TreeRoot(settings, lent);
        loop.post(() -> {
            expiry.cancel();
            tree = next;
            trees++;
        });
        return new RootService(lent, next, address, secret, encryption, this);
    }

    void expectMember() {
        expected.incrementAndGet();
    }

    /** Returns when it is ready for the next tree, or has stopped. Harmless twice. */
    void end(EventLoop lent) {
        try {
            if (lent.giveBack(() -> {}) && !loop.call(this::keep)) {
                stop();
            }
        } catch (IOException stoppedOrStuck) {
            stop();
        }
    }

    private boolean keep() {
        tree = null;
        // A listener is closed when it finds no descriptor to spare.
        if (owner == null || spoiled || expected.get() != 0 || trees == MOST_TREES || !listener.isOpen()) {
            return false;
        }
        KeptRoots roots = owner;
        expiry = loop.schedule(IDLE_TIME, () -> {
            if (roots.takeBack(this)) {
                stop();
            }
        });
        roots.keep(this);
        return true;
    }

    void stop() {
        loop.stop();
        if (owner != null) {
            owner.onStopped();
        }
    }

    /** Hears a real link, and gives each tree a link of its own. */
    private final class KeptLink implements Link.Receiver {
        private final Link link;
        private @Nullable OneTurn turn;

        KeptLink(Link link) {
            this.link = link;
        }

        @Override
        public void onFrame(Frame frame) {
            if (turn == null && tree != null) {
                turn = new OneTurn();
                turn.receiver = tree.adopt(turn);
            }
            if (turn == null) {
                link.close();
            } else if (Turn.isEnd(frame)) {
                Link.Receiver last = turn.receiver;
                turn = null;
                expected.decrementAndGet();
                last.onClosed("the connection was closed");
            } else {
                turn.receiver.onFrame(frame);
            }
        }

        @Override
        public void onProgress() {
            if (turn != null) {
                turn.receiver.onProgress();
            }
        }

        @Override
        public void onTampered(String reason) {
            if (turn != null) {
                turn.receiver.onTampered(reason);
            }
        }

        @Override
        public void onClosed(String reason) {
            if (turn != null) {
                turn.receiver.onClosed(reason);
            }
        }

        private final class OneTurn implements Link {
            private Link.Receiver receiver = Link.Receiver.DEAF;
            private long bulkBytes;

            @Override
            public void send(Frame frame) {
                if (turn != this) {
                    return;
                }
                if (frame instanceof Frame.Down down && down.lane() == Lane.BULK) {
                    bulkBytes += down.envelope().payload().length;
                }
                if (bulkBytes > MOST_BULK_BYTES) {
                    spoiled = true;
                }
                link.send(frame);
            }

            @Override
            public void close() {
                if (turn == this) {
                    spoiled = true;
                    link.close();
                }
            }
        }
    }
}
