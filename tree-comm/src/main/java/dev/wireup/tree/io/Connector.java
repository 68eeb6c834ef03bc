package dev.wireup.tree.io;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.Objects;
import java.util.function.Consumer;

/** A TCP connection being made on the loop. Agent thread only. */
public final class Connector {
    private Connector() {}

    /** Returns the channel, whose closing ends the attempt. Neither callback runs before this returns. */
    public static SocketChannel connect(
            EventLoop loop, InetSocketAddress address, Runnable onConnected, Consumer<IOException> onFailed)
            throws IOException {
        SocketChannel channel = SocketChannel.open();
        Runnable finish = () -> {
            try {
                if (channel.isOpen() && channel.finishConnect()) {
                    onConnected.run();
                }
            } catch (IOException e) {
                onFailed.accept(e);
            }
        };
        try {
            loop.register(channel, SelectionKey.OP_CONNECT, key -> finish.run());
            if (channel.connect(address)) {
                loop.post(finish);
            }
            return channel;
        } catch (IOException | UnsupportedAddressTypeException e) {
            channel.close();
            throw new IOException(Objects.requireNonNullElse(e.getMessage(), "this host has no IPv6"), e);
        }
    }
}
