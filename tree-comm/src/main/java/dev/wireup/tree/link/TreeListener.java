package dev.wireup.tree.link;

import dev.wireup.tree.Encryption;
import dev.wireup.tree.Link;
import dev.wireup.tree.PortRange;
import dev.wireup.tree.io.Acceptor;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.io.UnauthenticatedPeers;
import dev.wireup.tree.noise.PrimitivesChoice;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.function.Function;
import org.slf4j.LoggerFactory;

/** The tree's listen socket. It yields links whose peers know the secret, and drops the rest. Agent thread only. */
public final class TreeListener implements Acceptor.Handler, TcpLink.Outcome {
    private static final int MAX_UNAUTHENTICATED = 256;

    private final EventLoop loop;
    private final byte[] secret;
    private final Encryption encryption;
    private final FrameBudget budget = new FrameBudget();
    private final Function<Link, Link.Receiver> adopter;
    private final UnauthenticatedPeers<TcpLink> unauthenticated;

    private TreeListener(
            EventLoop loop, byte[] secret, Encryption encryption, int expected, Function<Link, Link.Receiver> adopter) {
        this.loop = loop;
        this.secret = secret;
        this.encryption = encryption;
        PrimitivesChoice.prepare();
        this.adopter = adopter;
        unauthenticated = new UnauthenticatedPeers<>(loop, MAX_UNAUTHENTICATED + expected);
    }

    /**
     * Listens until the loop stops, and returns the port, which is one of {@code ports} unless the address has one.
     * The {@code expected} peers may all come at once.
     */
    public static int listen(
            EventLoop loop,
            InetSocketAddress address,
            PortRange ports,
            byte[] secret,
            Encryption encryption,
            int expected,
            Function<Link, Link.Receiver> adopter)
            throws IOException {
        return listen(loop, Acceptor.bind(address, ports), secret, encryption, expected, adopter);
    }

    /** The same on a socket that is bound already. */
    public static int listen(
            EventLoop loop,
            ServerSocketChannel channel,
            byte[] secret,
            Encryption encryption,
            int expected,
            Function<Link, Link.Receiver> adopter)
            throws IOException {
        new Acceptor(loop, channel, new TreeListener(loop, secret, encryption, expected, adopter));
        return ((InetSocketAddress) channel.getLocalAddress()).getPort();
    }

    @Override
    public void onAccepted(SocketChannel channel) throws IOException {
        String locality = Locality.of(
                (InetSocketAddress) channel.getRemoteAddress(), (InetSocketAddress) channel.getLocalAddress());
        unauthenticated.admit(
                new TcpLink(loop, channel, Handshake.ofListener(secret, locality, encryption), budget, this));
    }

    @Override
    public void onBroken(IOException cause) {
        // The nodes that have joined are unharmed, and the step's join timeout names any that have not.
        unauthenticated.expelAll();
        LoggerFactory.getLogger(TreeListener.class).warn("No more nodes can join: {}", cause.getMessage());
    }

    @Override
    public Link.Receiver onProved(TcpLink link) {
        unauthenticated.release(link);
        return adopter.apply(link);
    }

    @Override
    public void onRefused(TcpLink link, String reason) {
        unauthenticated.release(link);
        LoggerFactory.getLogger(TreeListener.class).debug("Dropped a connection to the tree: {}", reason);
    }
}
