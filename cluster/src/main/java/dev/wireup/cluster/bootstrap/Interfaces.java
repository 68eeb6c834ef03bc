package dev.wireup.cluster.bootstrap;

import dev.wireup.supervisor.input.UsageException;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** The addresses at which daemons may reach this machine. */
final class Interfaces {
    /** A daemon's join info has to fit in a pipe. */
    private static final int MAX_ADDRESSES = 256;

    private Interfaces() {}

    /**
     * For a socket that is bound to all, IPv4 comes before IPv6, and loopback last, since a daemon that uses it cannot
     * be reached by its children.
     */
    static List<InetSocketAddress> addressesOf(InetSocketAddress bound) throws SocketException {
        if (!bound.getAddress().isAnyLocalAddress()) {
            return List.of(bound);
        }
        var addresses = new ArrayList<InetAddress>();
        for (NetworkInterface each : inOrder()) {
            if (each.isUp() && !each.isLoopback()) {
                addresses.addAll(addressesOf(each));
            }
        }
        addresses.sort(Comparator.comparing(address -> address instanceof Inet6Address));
        return Stream.concat(addresses.stream().limit(MAX_ADDRESSES), Stream.of(InetAddress.getLoopbackAddress()))
                .map(address -> new InetSocketAddress(address, bound.getPort()))
                .toList();
    }

    /** {@code wanted} is an interface's name, or one of its IPv4 addresses. */
    static InetAddress named(String wanted) throws SocketException, UsageException {
        var known = new StringJoiner(", ");
        for (NetworkInterface each : inOrder()) {
            for (InetAddress address : addressesOf(each)) {
                if (each.getName().equals(wanted) || address.getHostAddress().equals(wanted)) {
                    return address;
                }
            }
            if (!addressesOf(each).isEmpty()) {
                known.add(each.getName());
            }
        }
        throw UsageException.badValue("-iface", "an interface of this machine with an address (" + known + ")", wanted);
    }

    private static List<NetworkInterface> inOrder() throws SocketException {
        return NetworkInterface.networkInterfaces()
                .sorted(Comparator.comparing(NetworkInterface::getIndex))
                .toList();
    }

    /** An IPv6 link-local address means nothing without the other machine's own name for the link. */
    private static List<InetAddress> addressesOf(NetworkInterface each) {
        return each.inetAddresses()
                .filter(address -> address instanceof Inet4Address || !address.isLinkLocalAddress())
                .sorted(Comparator.comparing(address -> address instanceof Inet6Address))
                .toList();
    }
}
