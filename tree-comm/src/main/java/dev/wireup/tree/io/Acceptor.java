package dev.wireup.tree.io;

import dev.wireup.tree.PortRange;
import java.io.IOException;
import java.net.BindException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import org.slf4j.LoggerFactory;

/** A listening socket on the loop. Agent thread only. */
public final class Acceptor {
    private static final int BACKLOG = 4096;

    private final ServerSocketChannel listener;
    private final Handler handler;

    /** Takes what the socket yields. */
    public interface Handler {
        /** If this throws, the connection is closed. */
        void onAccepted(SocketChannel channel) throws IOException;

        /** The socket has been closed, most often for lack of descriptors. */
        void onBroken(IOException cause);
    }

    public Acceptor(EventLoop loop, ServerSocketChannel listener, Handler handler) throws IOException {
        this.listener = listener;
        this.handler = handler;
        // One at a time, so that a flood of connections starves nobody.
        loop.register(listener, SelectionKey.OP_ACCEPT, this::acceptOne);
    }

    /** Listens on a Unix path, or on a TCP address whose port may be left to the kernel. */
    public static ServerSocketChannel bind(SocketAddress address) throws IOException {
        var family = StandardProtocolFamily.UNIX;
        if (address instanceof InetSocketAddress tcp) {
            boolean four = tcp.getAddress() instanceof Inet4Address;
            family = four ? StandardProtocolFamily.INET : StandardProtocolFamily.INET6;
        }
        boolean everywhere =
                address instanceof InetSocketAddress tcp && tcp.getAddress().isAnyLocalAddress();
        ServerSocketChannel channel = everywhere ? ServerSocketChannel.open() : ServerSocketChannel.open(family);
        try {
            return channel.bind(address, BACKLOG);
        } catch (IOException e) {
            channel.close();
            String where =
                    address instanceof InetSocketAddress tcp ? tcp.getHostString() + ":" + tcp.getPort() : "" + address;
            throw new IOException("cannot listen on " + where + ": " + e.getMessage(), e);
        }
    }

    /** The same, but a port that the address leaves open is one of the range. */
    public static ServerSocketChannel bind(InetSocketAddress address, PortRange range) throws IOException {
        if (address.getPort() != 0 || range.isAny()) {
            return bind(address);
        }
        int[] ports = range.ports().toBits().stream().toArray();
        // Listeners that all began at the lowest port would each try those of all the others first.
        int first = Math.floorMod(System.nanoTime() / 1000, ports.length);
        for (int tried = 1; ; tried++) {
            try {
                return bind(new InetSocketAddress(address.getAddress(), ports[(first + tried) % ports.length]));
            } catch (IOException e) {
                if (!(e.getCause() instanceof BindException refusal)) {
                    throw e;
                } else if (tried == ports.length) {
                    throw new IOException(
                            "cannot listen on " + address.getHostString() + " at any port of the range " + range + ": "
                                    + refusal.getMessage(),
                            e);
                }
            }
        }
    }

    /** Takes every connection that has been made already. */
    public void acceptPending() {
        int left = BACKLOG;
        while (left > 0 && acceptOne()) {
            left--;
        }
    }

    private boolean acceptOne() {
        SocketChannel channel;
        try {
            channel = listener.isOpen() ? listener.accept() : null;
        } catch (IOException e) {
            Closeables.closeQuietly(listener);
            handler.onBroken(e);
            return false;
        }
        if (channel == null) {
            return false;
        }
        try {
            handler.onAccepted(channel);
        } catch (IOException e) {
            Closeables.closeQuietly(channel);
            LoggerFactory.getLogger(Acceptor.class).debug("Dropped a connection: {}", e.getMessage());
        }
        return true;
    }
}
