package dev.wireup.launcher.hosts;

import dev.wireup.launcher.input.UsageException;
import dev.wireup.launcher.input.Values;
import dev.wireup.protocol.ByteStrings;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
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
