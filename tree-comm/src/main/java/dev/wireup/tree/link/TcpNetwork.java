package dev.wireup.tree.link;

import dev.wireup.tree.Encryption;
import dev.wireup.tree.Link;
import dev.wireup.tree.Network;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import dev.wireup.tree.PortRange;
import dev.wireup.tree.io.EventLoop;
import dev.wireup.tree.noise.PrimitivesChoice;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.slf4j.LoggerFactory;

/** A member's links over TCP. Agent thread only. */
public final class TcpNetwork implements Network {

    private final EventLoop loop;
    private final byte[] secret;
    private List<InetSocketAddress> root;
    private InetAddress local = InetAddress.getLoopbackAddress();
    private PortRange ports = PortRange.ANY;
    /** The root's, once that has been reached. */
    private Encryption encryption = Encryption.ALWAYS;

    /** {@code root} is every address that the root may be reached at, the likeliest first. */
    public TcpNetwork(EventLoop loop, List<InetSocketAddress> root, byte[] secret) {
        this.loop = loop;
        this.root = root;
        this.secret = secret;
        PrimitivesChoice.prepare();
    }

    /** After a dial has succeeded, the address that led to the root. */
    public InetSocketAddress root() {
        return root.get(0);
    }

    @Override
    public void dialRoot(Duration patience, Outcome outcome) {
        new Dialer(loop, root, secret, patience, outcome, route -> {
            root = List.of(route.theirs());
            local = route.ours();
            encryption = route.encryption();
        });
    }

    @Override
    public void dial(byte[] contact, Duration patience, Outcome outcome) {
        InetSocketAddress address = Addresses.read(new PayloadReader(contact));
        new Dialer(loop, List.of(address), secret, patience, outcome, route -> {});
    }

    @Override
    public void keepTo(PortRange range) {
        ports = range;
    }

    /** On the interface that reached the root, which is the likeliest to reach the other members. */
    @Override
    public byte[] listen(Function<Link, Link.Receiver> adopter) {
        try {
            int port =
                    TreeListener.listen(loop, new InetSocketAddress(local, 0), ports, secret, encryption, 0, adopter);
            return Addresses.write(new PayloadWriter(), new InetSocketAddress(local, port))
                    .toBytes();
        } catch (IOException e) {
            LoggerFactory.getLogger(TcpNetwork.class).warn("This node's children go to the root: {}", e.getMessage());
            return new byte[0];
        }
    }
}
