package dev.wireup.tree.link;

import static java.util.Objects.requireNonNull;

import dev.wireup.tree.Encryption;
import dev.wireup.tree.Link;
import dev.wireup.tree.Network;
import dev.wireup.tree.Timers;
import dev.wireup.tree.io.Closeables;
import dev.wireup.tree.io.EventLoop;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds the one of a peer's addresses that works. They are tried in order, each with a head start, and the first at
 * which the secret is proved wins: a private address may well lead to another machine, or to a firewall's silence.
 */
final class Dialer {
    private static final Duration HEAD_START = Duration.ofMillis(250);

    private final EventLoop loop;
    private final byte[] secret;
    private final Network.Outcome outcome;
    private final Consumer<Route> onWon;
    private final List<Attempt> attempts = new ArrayList<>();
    private final Duration headStart;
    private final Timers.Timer deadline;
    private int started;
    private boolean finished;

    /** The address that worked, our own end's, and the rule of the tree that was found there. */
    record Route(InetSocketAddress theirs, InetAddress ours, Encryption encryption) {}

    /** {@code onWon} is told before the outcome. */
    Dialer(
            EventLoop loop,
            List<InetSocketAddress> addresses,
            byte[] secret,
            Duration patience,
            Network.Outcome outcome,
            Consumer<Route> onWon) {
        this.loop = loop;
        this.secret = secret;
        this.outcome = outcome;
        this.onWon = onWon;
        for (InetSocketAddress address : addresses) {
            attempts.add(new Attempt(address, "no answer within " + Timers.describe(patience)));
        }
        // A host with a hundred bridges still has each tried in the first half of the time.
        Duration share = Timers.divide(patience, 2L * addresses.size());
        headStart = share.compareTo(HEAD_START) < 0 ? share : HEAD_START;
        deadline = loop.schedule(patience, this::giveUp);
        loop.post(this::startNext);
    }

    private void startNext() {
        if (!finished && started < attempts.size()) {
            Attempt attempt = attempts.get(started++);
            int count = started;
            loop.schedule(headStart, () -> {
                if (started == count) {
                    startNext();
                }
            });
            attempt.start();
        }
    }

    private void finish(@Nullable Attempt winner) {
        finished = true;
        deadline.cancel();
        for (Attempt attempt : attempts) {
            if (attempt != winner) {
                attempt.close();
            }
        }
    }

    private void giveUp() {
        finish(null);
        var tried = new StringJoiner("; ");
        for (Attempt attempt : attempts) {
            tried.add(Addresses.describe(attempt.address) + ": " + attempt.problem);
        }
        if (attempts.stream().anyMatch(attempt -> attempt.handshake != null && attempt.handshake.sawWrongSecret())) {
            outcome.onWrongSecret(tried.toString());
        } else {
            outcome.onFailed(tried.toString());
        }
    }

    /** One address. */
    private final class Attempt implements TcpLink.Outcome {
        private final InetSocketAddress address;
        private @Nullable Handshake handshake;
        private String problem;
        private boolean failed;
        private @Nullable SocketChannel channel;

        private Attempt(InetSocketAddress address, String problem) {
            this.address = address;
            this.problem = problem;
        }

        @Override
        public Link.Receiver onProved(TcpLink link) {
            finish(this);
            InetAddress ours = requireNonNull(channel).socket().getLocalAddress();
            onWon.accept(new Route(address, ours, requireNonNull(handshake).encryption()));
            return outcome.onConnected(link);
        }

        @Override
        public void onRefused(TcpLink link, String reason) {
            fail(reason);
        }

        private void start() {
            try {
                channel = SocketChannel.open();
                loop.register(channel, SelectionKey.OP_CONNECT, this::greetIfConnected);
                if (channel.connect(address)) {
                    loop.post(this::greetIfConnected);
                }
            } catch (IOException | UnsupportedAddressTypeException e) {
                fail(Objects.requireNonNullElse(e.getMessage(), "this host has no IPv6"));
            }
        }

        private void greetIfConnected() {
            try {
                if (requireNonNull(channel).isOpen() && channel.finishConnect()) {
                    String locality = Locality.of((InetSocketAddress) channel.getLocalAddress(), (InetSocketAddress)
                            channel.getRemoteAddress());
                    handshake = Handshake.ofDialler(secret, locality);
                    new TcpLink(loop, channel, handshake, new FrameBudget(), this);
                }
            } catch (IOException e) {
                fail(String.valueOf(e.getMessage()));
            }
        }

        private void fail(String reason) {
            close();
            failed = true;
            problem = reason;
            if (!finished && attempts.stream().allMatch(attempt -> attempt.failed)) {
                giveUp();
            } else {
                startNext();
            }
        }

        private void close() {
            if (channel != null) {
                Closeables.closeQuietly(channel);
            }
        }
    }
}
