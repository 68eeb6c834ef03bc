package dev.wireup.tree.link;

import dev.wireup.tree.MalformedFrame;
import dev.wireup.tree.PayloadReader;
import dev.wireup.tree.PayloadWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;

/** Socket addresses as payloads and as text. No name is ever looked up. */
public final class Addresses {
    private Addresses() {}

    public static PayloadWriter write(PayloadWriter out, InetSocketAddress address) {
        return out.bytes(address.getAddress().getAddress()).number(address.getPort());
    }

    public static InetSocketAddress read(PayloadReader in) {
        try {
            return new InetSocketAddress(InetAddress.getByAddress(in.bytes()), in.number());
        } catch (UnknownHostException | IllegalArgumentException e) {
            throw new MalformedFrame("it sent an address that cannot be");
        }
    }

    public static String describe(InetSocketAddress address) {
        String host = address.getAddress().getHostAddress();
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + address.getPort();
    }
}
