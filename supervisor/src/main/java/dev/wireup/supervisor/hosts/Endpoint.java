package dev.wireup.supervisor.hosts;

import dev.wireup.protocol.ByteStrings;
import dev.wireup.supervisor.input.UsageException;
import dev.wireup.supervisor.input.Values;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.Security;
import java.util.List;
import java.util.stream.Stream;

/** {@code HOST:PORT}, as the user wrote it. */
public record Endpoint(String host, int port) {
    public static Endpoint parse(String option, String text) throws UsageException {
        int colon = text.lastIndexOf(':');
        if (colon < 1) {
            throw UsageException.badValue(option, "HOST:PORT", text);
        }
        return new Endpoint(
                text.substring(0, colon).strip(),
                Values.count(option + "'s port", text.substring(colon + 1), 0, 65_535));
    }

    /** Where others have to know the port in advance. */
    public static Endpoint parseFixed(String option, String text) throws UsageException {
        Endpoint endpoint = parse(option, text);
        if (endpoint.port == 0) {
            throw UsageException.badValue(option, "a port other than 0", text);
        }
        return endpoint;
    }

    /** Before the first lookup, for a JVM that waits for a name to appear or to move. */
    public static void forgetLookups() {
        Security.setProperty("networkaddress.cache.ttl", "0");
        Security.setProperty("networkaddress.cache.negative.ttl", "0");
    }

    public List<InetSocketAddress> resolve() throws IOException {
        return Stream.of(InetAddress.getAllByName(host))
                .map(address -> new InetSocketAddress(address, port))
                .toList();
    }

    @Override
    public String toString() {
        return ByteStrings.readable(host) + ":" + port;
    }
}
